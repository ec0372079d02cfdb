/* Derives rules by running forwards from an instruction that may open a frame. */
#pragma once

#include "common/unwind/code/walk.h"

/* A frame at one point, in terms of the stack pointer at the prologue. */
typedef struct {
    MtAddress pc; /* 0: no such point was found. */
    MtValue sp, fp;
    MtValue slots[MT_BASES];
} MtSnapshot;

/* What all the paths from a prologue have shown. */
typedef struct {
    MtSnapshot site;    /* At the address in question. */
    MtSnapshot typical; /* At the last call before it, or else at any call. */
    MtSnapshot table;   /* The same for jumps within the frame, whose targets are not followed. */
    MtAddress start;
    int32_t cfa_offset;
    bool has_good_exit; /* One that undoes exactly this prologue. */
    bool has_bad_exit;
    bool needs_fp;
} MtFlood;

/* Follows every path from `start`, for at most `max_steps`. */
void mt_prologue_flood(MtWalk *walk, MtAddress start, MtAddress site, bool interrupted,
                       uint32_t max_steps, MtFlood *out);

/* Runs straight on from `start` until the frame is built, and fills in `out->typical`. */
void mt_prologue_skim(MtWalk *walk, MtAddress start, MtAddress site, MtFlood *out);

/* Returns the earliest part of the prologue that runs straight into `start`. */
MtAddress mt_prologue_extend(MtWalk *walk, MtAddress start);

/* Makes the rule at a snapshot, based on the frame pointer or on sp. Its kind may be none. */
void mt_prologue_make_rule(const MtMachine *machine, const MtFlood *flood,
                           const MtSnapshot *snapshot, bool from_fp, MtRule *out);
