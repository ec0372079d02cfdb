/* Works out the depth of the stack at each block of a survey.
 *
 * Each edge from one block to another gives an equation between their depths. A return, the target
 * of a call and a frame record each fix a depth outright. The equations from branches are certain.
 * Others are not: a call may not return, it may pop its arguments, and the targets of a jump table
 * are unknown. Those are added in order of trust, and one that contradicts earlier ones is
 * dropped. */
#pragma once

#include "common/unwind/x86/ties.h"

void mt_x86_solve(MtX86Survey *self);

/* For a depth that stays unknown: takes the first block tied to `site` for a function, if it is
 * aligned like one. */
void mt_x86_assume_start(MtX86Survey *self, unsigned site);
