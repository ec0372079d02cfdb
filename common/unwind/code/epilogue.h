/* Derives a rule by running forwards from a frame's pc to where its function returns. */
#pragma once

#include "common/unwind/code/walk.h"

/* A rule of kind MT_RULE_NONE was not found. */
typedef struct {
    MtRule rule;
    MtRule doubtful; /* From an exit that may be a jump table's, or another function's. */
    bool is_certain; /* `rule` does not depend on any call returning. */
    bool saves_ra;   /* The prologue is still to come. */
} MtEpilogue;

void mt_epilogue_find(MtWalk *walk, MtAddress pc, bool interrupted, MtEpilogue *out);

/* At a branch or jump: the return address, if the path has popped it from the stack. */
MtValue mt_epilogue_popped_address(const MtWalk *walk, MtEvent event);
