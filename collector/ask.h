/* `memtraced status`, `scan` and `mark`: puts the question to each collector of this user, or for
 * root to every one, and prints the answers. */
#pragma once

#include "collector/options.h"

/* Returns the exit status. */
int mt_ask_collectors(const MtOptions *options);
