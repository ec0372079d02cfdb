/* Recognises the code at a module's entry point, which has no caller. */
#pragma once

#include "common/unwind/code/walk.h"

/* Whether `pc` is in the start-up code at `entry`. Both have their mode bits. */
bool mt_entry_contains(const MtArch *arch, const MtImage *code, MtAddress entry, MtAddress pc,
                       MtWalk *walk);
