#include "collector/model/holders.h"

#include <stdlib.h>

static bool has_too_many(const MtHolders *holders, uint64_t least_bytes, uint32_t most_rows)
{
    uint32_t steps = 0, sums = 0;
    for (uint32_t i = 0; i < holders->steps.count; i++)
        steps += holders->steps.items[i].total_bytes >= least_bytes;
    for (uint32_t i = 0; i < holders->sums.rows.count; i++)
        sums += holders->sums.rows.items[i].bytes >= least_bytes;
    return steps > most_rows || sums > most_rows;
}

static void keep_steps(MtHolders *holders, uint64_t least_bytes)
{
    MtHolderStep *steps = holders->steps.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < holders->steps.count; i++) {
        if (steps[i].total_bytes < least_bytes) {
            holders->unplaced_bytes += steps[i].link == MT_LINK_PASSED ? 0 : steps[i].bytes;
            continue;
        }
        steps[i].parent = steps[i].parent ? steps[steps[i].parent - 1].number : 0;
        steps[i].number = (uint16_t)++kept;
    }
    kept = 0;
    for (uint32_t i = 0; i < holders->steps.count; i++) {
        if (steps[i].total_bytes >= least_bytes)
            steps[kept++] = steps[i];
    }
    holders->steps.count = kept;
    mt_array_shrink(&holders->steps);
}

static void keep_sums(MtTally *sums, uint64_t least_bytes)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sums->rows.count; i++) {
        if (sums->rows.items[i].bytes >= least_bytes)
            sums->rows.items[kept++] = sums->rows.items[i];
    }
    sums->rows.count = kept;
    mt_array_shrink(&sums->rows);
    mt_index_clear(&sums->index);
}

static int compare_sites(const void *a, const void *b)
{
    const MtHoldingSite *left = a, *right = b;
    return (left->site > right->site) - (left->site < right->site);
}

static void list_site(MtHolders *holders, uint32_t site, uint64_t bytes)
{
    MtHoldingSite *entry = mt_array_push(&holders->sites);
    if (entry)
        *entry = (MtHoldingSite){ site, bytes < UINT32_MAX ? (uint32_t)bytes : UINT32_MAX };
}

static void list_sites(MtHolders *holders)
{
    holders->sites.count = 0;
    for (uint32_t i = 0; i < holders->steps.count; i++) {
        const MtHolderStep *step = &holders->steps.items[i];
        if (step->link != MT_LINK_PASSED)
            list_site(holders, step->site, step->total_bytes);
        if (step->link == MT_LINK_MAPPING)
            list_site(holders, (uint32_t)step->place, step->total_bytes);
    }
    MtHoldingSite *sites = holders->sites.items;
    if (holders->sites.count)
        qsort(sites, holders->sites.count, sizeof *sites, compare_sites);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < holders->sites.count; i++) {
        if (!kept || sites[kept - 1].site != sites[i].site)
            sites[kept++] = sites[i];
        else if (sites[kept - 1].bytes < sites[i].bytes)
            sites[kept - 1] = sites[i];
    }
    holders->sites.count = kept;
    mt_array_shrink(&holders->sites);
}

void mt_holders_prune(MtHolders *holders, uint32_t most_rows)
{
    uint64_t least_bytes = 1;
    while (least_bytes >> 62 == 0 && has_too_many(holders, least_bytes, most_rows))
        least_bytes += least_bytes / 2 + 1;
    keep_steps(holders, least_bytes);
    keep_sums(&holders->sums, least_bytes);
    list_sites(holders);
    /* The heaviest come first. */
    if (holders->examples.count > most_rows)
        holders->examples.count = most_rows;
    mt_array_shrink(&holders->examples);
}

void mt_holders_clear(MtHolders *holders)
{
    mt_array_clear(&holders->steps);
    mt_tally_clear(&holders->sums);
    mt_array_clear(&holders->examples);
    mt_array_clear(&holders->sites);
    *holders = (MtHolders){ .flags = 0 };
}

bool mt_holders_need_site(const MtHolders *holders, uint32_t site, uint64_t light_bytes)
{
    const MtHoldingSite key = { .site = site };
    const MtHoldingSite *found =
        holders->sites.count
            ? bsearch(&key, holders->sites.items, holders->sites.count, sizeof key, compare_sites)
            : NULL;
    return found && found->bytes >= mt_holders_least_bytes(light_bytes);
}
