/* The collector's own MEMTRACE_ variables. A mistyped one gets a notice, and its default. */
#pragma once

#include "collector/server/options.h"

/* Sets the memory limit too. The mode, output and address in `options` decide some defaults. */
void mt_variables_read(MtOptions *options);
