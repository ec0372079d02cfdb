#include "collector/scan/inherited.h"

#include "collector/model/model.h"

/* The process that it was forked from, or NULL if there is none or that has been merged. */
static const MtProcess *forked_from(const MtProcess *process)
{
    return process->origin == MT_ORIGIN_FORK && process->parent < process->serial
               ? mt_model_find_serial(process->model, process->parent)
               : NULL;
}

static bool has_known_leaks(const MtProcess *process)
{
    const MtScanResult *scan = &process->scans.finished;
    return scan->id && scan->cause == MT_CAUSE_EXIT && scan->had_one_thread &&
           !(scan->flags & MT_SCAN_FLAG_LOWER_BOUND) && process->threads.count <= 1;
}

bool mt_inherited_count_as_alive(const MtProcess *process)
{
    while (process->origin == MT_ORIGIN_FORK) {
        process = forked_from(process);
        if (!process || !has_known_leaks(process))
            return true;
    }
    return false;
}

static bool is_inherited(const MtEntry *entry, void *context)
{
    (void)context;
    return mt_birth_tick(entry->block.birth) == MT_TICK_INHERITED;
}

bool mt_inherited_has_own_block(const MtProcess *process)
{
    return !mt_blocks_visit(&process->running->blocks, is_inherited, NULL);
}

static uint64_t take(uint64_t *from, uint64_t wanted)
{
    uint64_t taken = *from < wanted ? *from : wanted;
    *from -= taken;
    return taken;
}

static void subtract_row(const MtProcess *process, uint32_t node, MtTallyRow known, MtTally *leaks)
{
    for (uint32_t i = 0; i < leaks->rows.count && known.blocks; i++) {
        MtTallyRow *row = &leaks->rows.items[i];
        if (row->kind != MT_LEAK_INTERIOR && process->sites.all.items[row->site].node == node) {
            known.bytes -= take(&row->bytes, known.bytes);
            known.blocks -= take(&row->blocks, known.blocks);
        }
    }
}

void mt_inherited_subtract(const MtProcess *process, MtTally *leaks)
{
    for (const MtProcess *ancestor = process; (ancestor = forked_from(ancestor));) {
        const MtTally *known = &ancestor->scans.finished.leaks;
        for (uint32_t i = 0; i < known->rows.count; i++) {
            const MtTallyRow *row = &known->rows.items[i];
            if (row->kind != MT_LEAK_INTERIOR)
                subtract_row(process, ancestor->sites.all.items[row->site].node, *row, leaks);
        }
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < leaks->rows.count; i++) {
        if (leaks->rows.items[i].blocks)
            leaks->rows.items[kept++] = leaks->rows.items[i];
    }
    leaks->rows.count = kept;
}
