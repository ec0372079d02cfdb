#include "collector/stream/merge-holders.h"

enum { KEPT_ROWS = 128 };

static uint32_t site_in_sum(const MtProcess *sum, const MtProcess *process, uint64_t id)
{
    const MtSite *site = &process->sites.all.items[id];
    return mt_sites_find(&sum->sites, site->node, 0, site->kind);
}

static bool is_same_step(const MtHolderStep *left, const MtHolderStep *right)
{
    return left->parent == right->parent && left->link == right->link &&
           left->site == right->site && left->module == right->module &&
           (left->parent || (left->place == right->place && left->span == right->span));
}

/* Returns its number, or 0 past the memory limit. */
static uint16_t add_step(MtHolders *total, const MtHolderStep *step)
{
    for (uint32_t i = 0; i < total->steps.count; i++) {
        MtHolderStep *own = &total->steps.items[i];
        if (!is_same_step(own, step))
            continue;
        own->bytes += step->bytes;
        own->total_bytes += step->total_bytes;
        own->blocks += step->blocks;
        own->place = own->place == step->place ? own->place : 0;
        return (uint16_t)(i + 1);
    }
    MtHolderStep *added = mt_array_push(&total->steps);
    if (added)
        *added = *step;
    return added ? (uint16_t)total->steps.count : 0;
}

static void merge_steps(MtProcess *sum, MtProcess *process)
{
    MtHolders *total = &sum->scans.finished.holders;
    MtHolders *holders = &process->scans.finished.holders;
    for (uint32_t i = 0; i < holders->steps.count; i++) {
        MtHolderStep *own = &holders->steps.items[i];
        MtHolderStep step = *own;
        bool is_passed = step.link == MT_LINK_PASSED;
        step.parent = own->parent ? holders->steps.items[own->parent - 1].number : 0;
        step.site = is_passed ? 0 : site_in_sum(sum, process, own->site);
        if (step.link == MT_LINK_STACK || (step.link == MT_LINK_VARIABLE && !step.module))
            step.place = step.span = 0;
        if (step.link == MT_LINK_MAPPING)
            step.place = site_in_sum(sum, process, own->place);
        bool is_known = step.site != MT_NO_SITE && !step.parent == !own->parent &&
                        (step.link != MT_LINK_MAPPING || step.place != MT_NO_SITE);
        own->number = is_known ? add_step(total, &step) : 0;
        total->unplaced_bytes += own->number || is_passed ? 0 : own->bytes;
    }
}

/* Returns false if some row did not fit. */
static bool merge_sums(const MtProcess *sum, const MtProcess *process, const MtTally *sums,
                       MtTally *total)
{
    bool is_whole = true;
    for (uint32_t i = 0; i < sums->rows.count; i++) {
        MtTallyRow row = sums->rows.items[i];
        row.site = site_in_sum(sum, process, row.site);
        if (mt_holder_row_has_two_sites(row.kind))
            row.detail = site_in_sum(sum, process, row.detail);
        is_whole &= row.site != MT_NO_SITE && row.detail != MT_NO_SITE && mt_tally_add(total, &row);
    }
    return is_whole;
}

static bool has_example(const MtHolders *holders, uint32_t site)
{
    for (uint32_t i = 0; holders->examples.items && i < holders->examples.count; i++) {
        if (holders->examples.items[i].site == site)
            return true;
    }
    return false;
}

static void merge_examples(const MtProcess *sum, const MtProcess *process, MtHolders *total)
{
    const MtHolders *holders = &process->scans.finished.holders;
    for (uint32_t i = 0; i < holders->examples.count; i++) {
        MtHolderExample example = holders->examples.items[i];
        example.site = site_in_sum(sum, process, example.site);
        MtHolderExample *added = example.site != MT_NO_SITE && !has_example(total, example.site)
                                     ? mt_array_push(&total->examples)
                                     : NULL;
        if (added)
            *added = example;
    }
}

void mt_merge_holders(MtProcess *sum, MtProcess *process)
{
    MtScanResult *scan = &process->scans.finished;
    MtHolders *total = &sum->scans.finished.holders;
    merge_sums(sum, process, &scan->cycles, &sum->scans.finished.cycles);
    if (!scan->holders.flags)
        return;
    mt_holders_prune(&scan->holders, KEPT_ROWS);
    total->flags |= scan->holders.flags;
    total->tick = total->tick > scan->holders.tick ? total->tick : scan->holders.tick;
    total->unplaced_bytes += scan->holders.unplaced_bytes;
    merge_steps(sum, process);
    if (!merge_sums(sum, process, &scan->holders.sums, &total->sums))
        total->flags |= MT_HOLDERS_RETAINED_LOWER_BOUND;
    merge_examples(sum, process, total);
    mt_holders_prune(total, KEPT_ROWS);
}
