#include "collector/model/marks.h"

#include "collector/base/clock.h"
#include "collector/base/notices.h"
#include "collector/model/model.h"
#include "collector/model/sampling.h"

enum {
    KEPT_MARKS = 1024,
    SPARE_MARKS = 128, /* Old marks are forgotten this many at a time. */
    /* Each mark takes a tick, so a burst of them runs ahead of the clock. That leaves room for a
     * second's worth at once, and for what piles up while the collector is busy. */
    MAX_LEAD_TICKS = 3 * MT_TICKS_PER_SECOND / 2,
};

static void forget_old(MtMarks *marks)
{
    uint32_t count = 0;
    while (marks->count - count > KEPT_MARKS && !mt_is_unsent(marks->items[count].epoch))
        count++;
    if (!count)
        return;
    mt_notice("only the latest %d marks are kept on the device, so blocks from before those count "
              "as generation 0",
              KEPT_MARKS);
    marks->count -= count;
    memmove(marks->items, &marks->items[count], marks->count * sizeof *marks->items);
}

void mt_marks_add(MtMarks *marks, const void *label, size_t label_bytes)
{
    if (marks->count >= KEPT_MARKS + SPARE_MARKS)
        forget_old(marks);
    MtMark *last = marks->count ? &marks->items[marks->count - 1] : NULL;
    uint64_t total = last ? last->total + 1 : 1;
    /* A first mark is always taken, since it is what carries the count of those that are not. */
    bool is_too_fast = last && mt_clock.tick >= mt_clock.now_ms + MAX_LEAD_TICKS;
    MtMark *mark = is_too_fast ? NULL : mt_array_push(marks);
    if (!mark) {
        if (last) {
            last->total = total;
            mt_mark_changed(&last->epoch);
        }
        return;
    }
    *mark = (MtMark){ .tick = ++mt_clock.tick, .total = total };
    mt_mark_changed(&mark->epoch);
    memcpy(mark->label, label, label_bytes < MT_MAX_LABEL_BYTES ? label_bytes : MT_MAX_LABEL_BYTES);
}

static uint64_t latest_mark_by(const MtMarks *marks, uint64_t tick)
{
    uint32_t low = 0;
    for (uint32_t high = marks->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (marks->items[middle].tick <= tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? marks->items[low - 1].tick : 0;
}

typedef struct {
    const MtProcess *process;
    MtTally tally;
    bool counts_blocks;
} Count;

static bool add_block(const MtEntry *entry, void *context)
{
    Count *count = context;
    const MtProcess *process = count->process;
    const MtBlock *block = &entry->block;
    uint64_t own = latest_mark_by(&process->marks, mt_birth_tick(block->birth));
    uint64_t common = latest_mark_by(&process->model->marks, mt_birth_tick(block->birth));
    uint32_t site = mt_birth_site(block->birth);
    MtShare share = mt_share(process, &process->sites.all.items[site], block);
    const MtTallyRow row = {
        .site = site,
        .detail = own > common ? own : common,
        .bytes = share.bytes,
        .blocks = count->counts_blocks ? share.blocks : 0,
    };
    return mt_tally_add(&count->tally, &row);
}

static bool add_all_blocks(Count *count)
{
    const MtRunning *running = count->process->running;
    bool fits = true;
    for (uint32_t i = 0; fits && i < running->mappings.count; i++)
        fits = add_block(&(MtEntry){ .block = running->mappings.items[i] }, count);
    count->counts_blocks = true;
    for (uint32_t i = 0; fits && i < running->writers.count; i++) {
        const MtEntry resizing = { .block = running->writers.items[i].resizing };
        fits = !resizing.block.address || add_block(&resizing, count);
    }
    return fits && mt_blocks_visit(&running->blocks, add_block, count);
}

void mt_marks_count_generations(MtProcess *process)
{
    const MtRunning *running = process->running;
    MtGenerations *generations = &process->generations;
    if (!running || (!process->marks.count && !process->model->marks.count))
        return;
    Count count = { .process = process };
    bool fits = add_all_blocks(&count);
    MtTally tally = count.tally;
    if (!fits) {
        mt_tally_clear(&tally);
        return;
    }
    mt_index_clear(&tally.index);
    mt_tally_clear(&generations->tally);
    /* Readers tell one table from the next by its tick. */
    uint64_t tick = generations->tick < mt_clock.tick ? mt_clock.tick : generations->tick + 1;
    *generations = (MtGenerations){ .tally = tally, .tick = tick };
    mt_process_mark_changed(process, &generations->epoch);
}
