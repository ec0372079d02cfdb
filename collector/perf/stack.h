/* Turns a sample's addresses, registers and copy of the stack into a node of the tree of stacks. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/perf/space.h"
#include "common/cursor.h"

typedef struct {
    uint64_t ip;
    bool is_in_user;
    bool wants_frames;
    bool is_flat;
    MtCursor chain;     /* The kernel's call chain, in 64-bit words. */
    uint64_t abi;       /* MT_REGISTERS_* */
    MtCursor registers; /* The user's. */
    MtCursor stack;
    bool is_stack_cut; /* There was more than the copy could take. */
} MtPerfState;

/* Returns 0 past the memory limit. */
uint32_t mt_perf_stack_intern(const MtPerfState *state, MtPerfSpace *space);

/* Frees the scratch memory. */
void mt_perf_stack_rest(void);

/* Names the frame that stands for the shim. */
void mt_perf_stack_describe(MtEncoder *encoder, uint32_t since);
