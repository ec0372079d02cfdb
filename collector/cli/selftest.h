/* `memtraced selftest`: says what works on this device, and how to get what is missing. */
#pragma once

#include "collector/server/options.h"

/* `run` is `memtraced run`. Returns 0 if programs can be traced here, and 1 if not. */
int mt_selftest(const MtOptions *options, int (*run)(const MtOptions *options));
