/* `memtraced inspect`: a capture of a running process's heap as it is, for which nothing is put
 * into the process. */
#pragma once

#include "collector/server/collector.h"

/* Returns the exit status. */
int mt_inspect(MtCollector *collector);
