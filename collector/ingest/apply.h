/* Applies what a process has written to its ring. No message is trusted: one that makes no sense is
 * counted as lost. */
#pragma once

#include "collector/model/process.h"

/* Reads at most one ring's worth. Returns whether anything had happened. */
bool mt_apply_ring(MtProcess *process);

/* Does what the message of this block's release would. */
void mt_apply_free(MtProcess *process, uintptr_t address);
