/* Scans a heap for which a file stands. Sites 2n and 2n + 1 have the same innermost frame. */
#pragma once

#include "collector/holders/summary.h"
#include "collector/model/model.h"
#include "collector/scan/classify.h"
#include "tests/unit/tap.h"
#include <unistd.h>

enum { WORD_BYTES = sizeof(uintptr_t), VARIABLES_ADDRESS = 0x10000000 };

static MtModel model;
static MtProcess process;
static MtRunning running;
static MtAccess memory = { .pagemap_fd = -1, .page_bytes = 4096 };
static MtLayout layout;
static MtDeadline no_deadline;
static MtLiveBlocks live = { .deadline = &no_deadline };
static MtGraph graph;
static unsigned copy_count;

static void add_block(uintptr_t address, uint32_t site, const uintptr_t *words, size_t size)
{
    MtBlock replaced;
    CHECK(
        mt_blocks_put(&running.blocks, &(MtBlock){ address, size, mt_birth(site, 1) }, &replaced));
    CHECK(pwrite(memory.memory_fd, words, size, (off_t)address) == (ssize_t)size);
}

static bool note_resumed(void *has_resumed)
{
    /* The program's memory must no longer be needed. */
    return *(bool *)has_resumed = ftruncate(memory.memory_fd, 0) == 0;
}

static bool keeps_none(const MtBlock *block, void *context)
{
    (void)block;
    (void)context;
    return false;
}

typedef struct {
    const uintptr_t *variables;
    size_t variable_count;
    const uintptr_t *stack;
    size_t stack_count;
} Roots;

/* Sets `*extra_bytes` to the most that the scan has taken beside the table, and empties the table.
 */
static void scan_heap(const Roots *roots, bool copies, MtScanResult *out, size_t *extra_bytes)
{
    bool has_resumed = false;
    size_t before = mt_budget_used();
    ssize_t root_bytes = (ssize_t)(roots->variable_count * WORD_BYTES);
    graph = (MtGraph){
        .live = &live,
        .access = &memory,
        .layout = &layout,
        .word_bytes = WORD_BYTES,
        .cache = { .access = &memory, .layout = &layout, .scattered_reads = copies ? 1 << 30 : 0 },
        .resume = copies ? note_resumed : NULL,
        .resume_context = &has_resumed
    };
    CHECK(mt_live_blocks_locate(&live, &running.blocks));
    CHECK(mt_graph_start(&graph, &process, keeps_none, NULL));
    mt_graph_name_root(&graph, MT_LINK_STACK, 1);
    for (size_t i = 0; i < roots->stack_count; i++)
        mt_graph_add_root_words(&graph, &roots->stack[i], WORD_BYTES, MT_ROOT_PRIVATE);
    mt_graph_name_root(&graph, MT_LINK_VARIABLE, 0);
    CHECK(pwrite(memory.memory_fd, roots->variables, (size_t)root_bytes, VARIABLES_ADDRESS) ==
          root_bytes);
    CHECK(mt_graph_read_root(&graph, VARIABLES_ADDRESS, VARIABLES_ADDRESS + (uintptr_t)root_bytes,
                             MT_ROOT_PRIVATE));
    size_t note_bytes = graph.labeller.notes.bytes;
    CHECK(mt_classify_reached(&graph));
    *extra_bytes = mt_budget_used() + note_bytes - before;
    mt_holders_summarize(&graph.labeller, MT_MAX_KEYS, &out->holders);
    CHECK(mt_classify_rest(&graph, &process, &out->leaks, &out->cycles));
    copy_count += has_resumed;
    mt_graph_clear(&graph);
    mt_live_blocks_clear(&live);
    mt_blocks_clear(&running.blocks);
}

static bool start_heap(uint32_t site_count)
{
    FILE *file = tmpfile();
    MtArea *area = mt_array_push(&layout.areas);
    if (!file || !area || !mt_array_reserve(&process.sites.all, site_count))
        return false;
    memory.memory_fd = fileno(file);
    *area = (MtArea){ .start = VARIABLES_ADDRESS, .end = 0x30000000 };
    process.running = &running;
    process.model = &model;
    process.sites.all.count = site_count;
    for (uint32_t i = 0; i < site_count; i++) {
        uint32_t caller = mt_stacks_intern(&model.stacks, 0, 0, MT_HOW_TABLE, i);
        process.sites.all.items[i].node =
            mt_stacks_intern(&model.stacks, caller, 0, MT_HOW_TABLE, i / 2);
    }
    return true;
}
