/* Keeps a forked child from being blamed for blocks that were out of its reach from the start:
 * those that its parent had lost, and those that only the parent's other threads held.
 *
 * Usually all that it inherited counts as alive, and the parent's own scan finds what the parent
 * lost. A daemon is different: its ancestors had one thread and were scanned as they exited, so it
 * is known what they lost, and whatever else is lost is the daemon's doing. */
#pragma once

#include "collector/model/process.h"

/* Whether the process was forked, and it is not known which of its inherited blocks were lost. */
bool mt_inherited_count_as_alive(const MtProcess *process);

/* Whether a running process has a block that it allocated itself. */
bool mt_inherited_has_own_block(const MtProcess *process);

/* For when they don't count as alive: takes the ancestors' leaks out of `leaks`. */
void mt_inherited_subtract(const MtProcess *process, MtTally *leaks);
