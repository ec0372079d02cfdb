#include "collector/perf/stack.h"

#include "collector/base/clock.h"
#include "collector/model/stacks.h"
#include "collector/perf/abi.h"
#include "collector/perf/elf-module.h"
#include "collector/perf/kallsyms.h"
#include "collector/perf/registers.h"
#include "collector/perf/state.h"
#include "collector/perf/support.h"
#include "common/perf-format.h"

enum { MAX_USER_FRAMES = 1024, WALKER_BYTES = 192 << 10 };

/* The call chain, taken apart. */
typedef struct {
    MtCursor kernel;
    uint64_t user_ip;
} Chain;

static uint64_t word_at(const uint8_t *place)
{
    uint64_t word;
    memcpy(&word, place, sizeof word);
    return word;
}

static Chain split_chain(MtCursor words)
{
    Chain chain = { 0 };
    uint64_t context = 0;
    while (mt_cursor_left(&words) >= sizeof context) {
        const uint8_t *place = mt_cursor_take(&words, sizeof context).next;
        uint64_t word = word_at(place);
        if (word >= MT_CHAIN_FIRST_CONTEXT) {
            if ((context = word) == MT_CHAIN_KERNEL)
                chain.kernel = mt_cursor(words.next, 0);
        } else if (context == MT_CHAIN_KERNEL) {
            chain.kernel.end = words.next;
        } else if (context == MT_CHAIN_USER && !chain.user_ip) {
            chain.user_ip = word;
        }
    }
    return chain;
}

static uint32_t add_frame(MtPerf *perf, uint32_t parent, uint16_t module, MtHow how,
                          uint64_t address)
{
    return parent ? mt_stacks_intern(&perf->model->stacks, parent, module, how, (uintptr_t)address)
                  : 0;
}

static uint32_t add_kernel_frames(MtPerf *perf, uint32_t node, MtCursor words, uint64_t caller)
{
    uint16_t module = mt_cursor_left(&words) ? mt_kallsyms_start(perf) : 0;
    for (uint64_t address = 0; module && mt_cursor_left(&words);) {
        words.end -= sizeof(uint64_t);
        bool is_leaf = !mt_cursor_left(&words);
        if (is_leaf && caller && caller != address)
            node = add_frame(perf, node, module, MT_HOW_TABLE, mt_kallsyms_offset(perf, caller));
        if ((address = word_at(words.end)))
            node = add_frame(perf, node, module, is_leaf ? MT_HOW_INTERRUPTED : MT_HOW_TABLE,
                             mt_kallsyms_offset(perf, address));
    }
    return node;
}

static uint32_t add_profiler(MtPerf *perf, uint32_t node)
{
    if (!perf->stack.profiler_module) {
        perf->stack.profiler_module =
            mt_elf_module_without_file(perf, MT_PERF_PROFILER_PATH, (MtCursor){ 0 });
        mt_mark_changed(&perf->stack.profiler_epoch);
    }
    return perf->stack.profiler_module
               ? add_frame(perf, node, perf->stack.profiler_module, MT_HOW_INTERRUPTED, 0)
               : 0;
}

/* Leaves out a frame of the shim, and says so. */
static uint32_t add_user_frame(MtPerf *perf, uint32_t node, const MtPerfSpace *space, uint64_t pc,
                               MtHow how, bool *is_shim)
{
    unsigned back = how != MT_HOW_INTERRUPTED;
    uint64_t offset;
    const MtPerfFile *file = mt_perf_space_find(perf, space, pc - back, &offset);
    if ((*is_shim = file && file->is_shim))
        return node;
    if (!file || !file->module)
        return add_frame(perf, node, 0, how, pc);
    return add_frame(perf, node, file->module, how, mt_perf_file_address(file, offset) + back);
}

typedef struct {
    MtPerf *perf;
    MtPerfSpace *space;
} FileSearch;

static MtUnwindFile *find_file(void *context, MtAddress address, uint64_t *offset)
{
    const FileSearch *search = context;
    const MtPerfFile *file = mt_perf_space_find(search->perf, search->space, address, offset);
    return file ? file->unwind : NULL;
}

static bool has_walker(MtPerf *perf)
{
    if (!perf->stack.walker && mt_budget_charge(WALKER_BYTES) &&
        !(perf->stack.walker = mt_sample_walker_new()))
        mt_budget_refund(WALKER_BYTES);
    return perf->stack.walker;
}

static uint32_t walk(MtPerf *perf, const MtPerfState *state, MtPerfSpace *space, bool *is_shim)
{
    MtCpuSample sample = { .arch = mt_perf_space_arch(perf, space),
                           .find_file = find_file,
                           .context = &(FileSearch){ perf, space } };
    uint64_t pc;
    mt_perf_registers_read(state->registers, state->abi == MT_REGISTERS_32, &sample.registers, &pc);
    /* Older arm64 kernels give a 32-bit process no pc. */
    if (state->is_in_user && !pc)
        sample.registers.pc = (MtAddress)(pc = state->ip);
    /* In the middle of an exec, the registers are still those of the old program. */
    uint64_t offset;
    if (!state->is_in_user && !mt_perf_space_find(perf, space, pc, &offset))
        return mt_stacks_marker(&perf->model->stacks, 0, MT_MARKER_NO_CALLER);
    if (!sample.arch || !has_walker(perf))
        return add_user_frame(perf,
                              mt_stacks_marker(&perf->model->stacks, 0, MT_MARKER_NOT_RECORDED),
                              space, pc, MT_HOW_INTERRUPTED, is_shim);

    static MtSampleFrame frames[MAX_USER_FRAMES];
    sample.stack =
        (MtSpan){ sample.registers.sp, mt_cursor_left(&state->stack), state->stack.next };
    MtMarker end;
    unsigned count = mt_sample_walk(perf->stack.walker, &sample, frames, MAX_USER_FRAMES, &end);
    if (end == MT_MARKER_UNREADABLE && state->is_stack_cut)
        end = MT_MARKER_TOO_DEEP;
    /* A program may spend all its time in libraries. */
    if (state->is_in_user && end == MT_MARKER_ENTRY && !space->has_started)
        space->has_started =
            mt_perf_space_find(perf, space, frames[count - 1].pc, &offset) == space->program;
    if (state->returned_from)
        frames[0].how = MT_HOW_TABLE;
    uint32_t node = mt_stacks_marker(&perf->model->stacks, 0, end);
    while (count--)
        node = add_user_frame(perf, node, space, frames[count].pc, frames[count].how, is_shim);
    return node;
}

uint32_t mt_perf_stack_intern(MtPerf *perf, const MtPerfState *state, MtPerfSpace *space)
{
    uint64_t offset;
    if (state->is_in_user && !space->has_started && space->program)
        space->has_started = mt_perf_space_find(perf, space, state->ip, &offset) == space->program;
    if (!state->wants_frames)
        return mt_stacks_marker(&perf->model->stacks, 0, MT_MARKER_NOT_RECORDED);
    Chain chain = split_chain(state->chain);
    if (state->is_in_user)
        chain = (Chain){ .user_ip = state->ip };
    else if (!mt_cursor_left(&chain.kernel))
        chain.kernel = mt_cursor(&state->ip, sizeof state->ip);

    bool is_shim = false;
    uint32_t node;
    if (state->is_flat) {
        node = mt_stacks_marker(&perf->model->stacks, 0, MT_MARKER_NOT_RECORDED);
        if (chain.user_ip)
            node =
                add_user_frame(perf, node, space, chain.user_ip,
                               state->returned_from ? MT_HOW_TABLE : MT_HOW_INTERRUPTED, &is_shim);
    } else if (state->abi == MT_REGISTERS_NONE) {
        node = mt_stacks_marker(&perf->model->stacks, 0, MT_MARKER_ENTRY);
    } else {
        node = walk(perf, state, space, &is_shim);
    }
    if (state->returned_from)
        node =
            add_user_frame(perf, node, space, state->returned_from, MT_HOW_INTERRUPTED, &is_shim);
    return is_shim ? add_profiler(perf, node)
                   : add_kernel_frames(perf, node, chain.kernel, state->kernel_caller);
}

void mt_perf_stack_rest(MtPerf *perf)
{
    if (perf->stack.walker)
        mt_budget_refund(WALKER_BYTES);
    mt_sample_walker_free(perf->stack.walker);
    perf->stack.walker = NULL;
}

void mt_perf_stack_describe(MtPerf *perf, MtEncoder *encoder, uint32_t since)
{
    if (perf->stack.profiler_module && perf->stack.profiler_epoch >= since)
        mt_elf_module_describe_symbol(encoder, true, perf->stack.profiler_module, 0, 1,
                                      MT_PERF_PROFILER_PATH, "");
}
