/* Works out the depth of the stack at each block of a survey.
 *
 * Every way from one block to another is an equation between their depths, and a return, a call's
 * target and a frame record each fix one. Branches are certain. That a call comes back is not, nor
 * how much it pops, nor where a jump table leads. So those equations are added in order of trust,
 * and each is dropped if the earlier ones contradict it. */
#pragma once

#include "common/unwind/x86/ties.h"

void mt_x86_solve(MtX86Survey *self);

/* For a depth that stays unknown: takes the first block tied to `site` for a function, if it is
 * aligned like one. */
void mt_x86_assume_start(MtX86Survey *self, unsigned site);
