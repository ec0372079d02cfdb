/* Turns a sample's addresses, registers and copy of the stack into a node of the tree of stacks. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/perf/space.h"
#include "collector/perf/support.h"
#include "common/cursor.h"
#include "common/unwind/sample/sample.h"

typedef struct {
    uint64_t ip;
    uint64_t returned_from; /* At a uretprobe, the function that has just returned to `ip`. */
    uint64_t kernel_caller; /* At a kprobe, a return address that the chain may lack. */
    bool is_in_user;
    bool wants_frames;
    bool is_flat;
    MtCursor chain;     /* The kernel's call chain, in 64-bit words. */
    uint64_t abi;       /* MT_REGISTERS_* */
    MtCursor registers; /* The user's. */
    MtCursor stack;
    bool is_stack_cut; /* There was more than the copy could take. */
} MtPerfState;

typedef struct {
    MtSampleWalker *walker;
    uint16_t profiler_module;
    uint32_t profiler_epoch;
} MtPerfUnwinder;

/* Returns 0 past the memory limit. */
uint32_t mt_perf_stack_intern(MtPerf *perf, const MtPerfState *state, MtPerfSpace *space);

/* Frees the scratch memory. */
void mt_perf_stack_rest(MtPerf *perf);

/* Names the frame that stands for the shim. */
void mt_perf_stack_describe(MtPerf *perf, MtEncoder *encoder, uint32_t since);
