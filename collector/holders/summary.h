/* Turns what a labeller has found into the sums that are kept and sent. */
#pragma once

#include "collector/holders/labeller.h"

/* Clears the labeller. `out` starts as zeros, and stays so if the labeller never started. */
void mt_holders_summarize(MtLabeller *labeller, uint32_t most_rows, MtHolders *out);
