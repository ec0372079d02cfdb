/* Decides from the machine code whether a breakpoint is safe. The kernel checks little: it writes
 * one wherever it is told to. */
#pragma once

#include "collector/probe/function.h"

/* Returns NULL, or a constant text that says why the function's `address` cannot have one. */
const char *mt_instructions_check(const MtProbedFile *file, const MtProbedFunction *function);

/* Whether the return address is where a call leaves it, when the function's `address` is reached.
 */
bool mt_instructions_start_call(const MtProbedFile *file, const MtProbedFunction *function);

/* Whether the function is known to run no code but its own. */
bool mt_instructions_are_leaf(const MtProbedFile *file, const MtProbedFunction *function);
