#include "collector/holders/summary.h"

/* Lighter parts of what a site retains are only in its total. */
enum { PART_SHARE = 4096 };

static bool add_retained(MtTally *sums, uint32_t holder, const MtHolderStep *step, uint64_t bytes,
                         uint64_t least_part_bytes)
{
    if (!mt_tally_add(sums,
                      &(MtTallyRow){ .kind = MT_ROW_RETAINED, .site = holder, .bytes = bytes }))
        return false;
    const MtTallyRow part = {
        .kind = MT_ROW_RETAINED_PART, .site = step->site, .detail = holder, .bytes = bytes
    };
    if (holder != step->site && step->link != MT_LINK_PASSED && bytes >= least_part_bytes)
        mt_tally_add(sums, &part);
    return true;
}

/* A block is retained by its own site, and by those in its set. Returns false if some are missing.
 */
static bool sum_retained(const MtLabeller *labeller, MtTally *sums)
{
    uint64_t least_part_bytes = labeller->process->heap_bytes / PART_SHARE;
    bool is_whole = labeller->is_settled && !labeller->sets.is_short;
    for (uint32_t i = 0; i < labeller->paths.steps.count; i++) {
        const MtHolderStep *step = &labeller->paths.steps.items[i];
        if (step->bytes && step->link != MT_LINK_PASSED)
            is_whole &= add_retained(sums, step->site, step, step->bytes, least_part_bytes);
    }
    for (uint32_t i = 0; labeller->is_settled && i < labeller->sums.count; i++) {
        uint16_t label = (uint16_t)(MT_LABEL_PAIR + i + 1);
        const MtHolderStep *step = mt_paths_step(&labeller->paths, mt_label_step(labeller, label));
        uint64_t bytes = labeller->sums.items[i];
        uint32_t sites[MT_MAX_SET_SITES];
        unsigned count =
            bytes ? mt_site_sets_list(&labeller->sets, mt_label_set(labeller, label), sites) : 0;
        while (count--) {
            if (step->link == MT_LINK_PASSED || sites[count] != step->site)
                is_whole &= add_retained(sums, sites[count], step, bytes, least_part_bytes);
        }
    }
    return is_whole;
}

/* Returns the bytes that are on a path, under their own site. */
static uint64_t sum_totals(MtPaths *paths, uint64_t *unplaced_bytes)
{
    uint64_t placed_bytes = 0;
    for (uint16_t number = (uint16_t)paths->steps.count; number; number--) {
        MtHolderStep *step = mt_paths_step(paths, number);
        *(step->link == MT_LINK_PASSED ? unplaced_bytes : &placed_bytes) += step->bytes;
        step->total_bytes += step->link == MT_LINK_PASSED ? 0 : step->bytes;
        if (step->parent)
            mt_paths_step(paths, step->parent)->total_bytes += step->total_bytes;
    }
    return placed_bytes;
}

void mt_holders_summarize(MtLabeller *labeller, uint32_t most_rows, MtHolders *out)
{
    mt_labeller_stop(labeller);
    if (labeller->has_started) {
        const MtProcess *process = labeller->process;
        bool knows_retained =
            sum_retained(labeller, &out->sums) && !mt_process_lacks_blocks(process);
        mt_referrers_add_to(&labeller->referrers, &out->sums);
        uint64_t placed_bytes = sum_totals(&labeller->paths, &out->unplaced_bytes);
        if (!labeller->has_all_paths && process->heap_bytes > placed_bytes)
            out->unplaced_bytes = process->heap_bytes - placed_bytes;
        out->tick = mt_clock.tick;
        out->flags = MT_HOLDERS_KNOWN | (knows_retained ? 0 : MT_HOLDERS_RETAINED_LOWER_BOUND) |
                     (labeller->has_all_paths ? 0 : MT_HOLDERS_STOPPED) |
                     (process->sample_bytes ? MT_HOLDERS_ESTIMATE : 0);
        out->steps.items = labeller->paths.steps.items;
        out->steps.count = labeller->paths.steps.count;
        out->steps.capacity = labeller->paths.steps.capacity;
        memset(&labeller->paths.steps, 0, sizeof labeller->paths.steps);
        mt_holders_prune(out, most_rows);
    }
    mt_labeller_clear(labeller);
}
