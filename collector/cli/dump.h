/* `memtraced dump`: a snapshot on standard output or in a file, as it is or as text. */
#pragma once

#include "collector/server/options.h"

/* Returns the exit status. */
int mt_dump(const MtOptions *options);
