#include "collector/scan/partial.h"

#include "collector/ingest/apply.h"

void mt_partial_drop_overlapped(MtProcess *process, const MtLiveBlocks *live)
{
    MtBlock previous = { .address = 0 };
    MtSweep sweep = { .states = ~0U };
    for (uint32_t steps = 0; process->lost_events && mt_sweep_up(live, &sweep);
         steps += MT_SWEEP_BLOCKS) {
        mt_budget_set_loan_aside();
        for (const MtBlock *block = sweep.blocks; block < &sweep.blocks[sweep.count]; block++) {
            bool is_older = mt_birth_tick(block->birth) < mt_birth_tick(previous.birth);
            const MtBlock *older = is_older ? block : &previous;
            bool is_stale = block->address - previous.address < previous.size &&
                            mt_process_doubts(process, older);
            if (is_stale)
                mt_apply_free(process, older->address);
            if (!is_stale || !is_older)
                previous = *block;
        }
        mt_budget_resume_loan();
        /* The table may change here, and only blocks that it has now may be compared. */
        mt_deadline_step(live->deadline, steps);
        MtEntry entry;
        previous = mt_blocks_find(live->table, previous.address, &entry)
                       ? entry.block
                       : (MtBlock){ .address = 0 };
    }
}

/* Adds each site's leaked bytes to `sums`: as bytes, or as blocks for the earlier scan. */
static bool sum_by_site(MtTally *sums, const MtTally *leaks, bool is_earlier)
{
    for (uint32_t i = 0; i < leaks->rows.count; i++) {
        const MtTallyRow *row = &leaks->rows.items[i];
        const MtTallyRow sum = { .site = row->site,
                                 .bytes = is_earlier ? 0 : row->bytes,
                                 .blocks = is_earlier ? row->bytes : 0 };
        if (row->kind != MT_LEAK_INTERIOR && !mt_tally_add(sums, &sum))
            return false;
    }
    return true;
}

static bool earlier_found_more(const MtProcess *process, const MtTally *sums, uint32_t site)
{
    const MtTallyRow *sum = mt_tally_find(sums, &(MtTallyRow){ .site = site });
    /* If the site now holds much less, the program could reach those blocks after all. */
    return sum && sum->blocks > sum->bytes &&
           process->sites.all.items[site].live_bytes >= sum->blocks / 4 * 3;
}

void mt_partial_keep_earlier_leaks(const MtProcess *process, MtTally *leaks)
{
    const MtTally *earlier = &process->scans.finished.leaks;
    MtTally sums = { 0 };
    if (earlier->rows.count && sum_by_site(&sums, leaks, false) &&
        sum_by_site(&sums, earlier, true) &&
        mt_array_reserve(&leaks->rows, leaks->rows.count + earlier->rows.count)) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < leaks->rows.count; i++) {
            if (!earlier_found_more(process, &sums, leaks->rows.items[i].site))
                leaks->rows.items[kept++] = leaks->rows.items[i];
        }
        for (uint32_t i = 0; i < earlier->rows.count; i++) {
            if (earlier_found_more(process, &sums, earlier->rows.items[i].site))
                leaks->rows.items[kept++] = earlier->rows.items[i];
        }
        leaks->rows.count = kept;
    }
    mt_tally_clear(&sums);
}
