/* `memtraced selftest`: says what works on this device, and how to get what is missing. */
#pragma once

#include "collector/server/collector.h"

/* `run` is `memtraced run`. Returns 0 if programs can be traced here, and 1 if not. */
int mt_selftest(MtCollector *collector, int (*run)(MtCollector *collector));
