/* Applies what a process has written to its ring. No message is trusted: one that makes no sense,
 * or does not fit in memory, is counted as lost. */
#pragma once

#include "collector/model/process.h"

/* Reads at most one ring's worth. Returns whether anything had happened. */
bool mt_apply_ring(MtProcess *process);
