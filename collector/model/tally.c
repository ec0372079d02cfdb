#include "collector/model/tally.h"

#include <stdlib.h>

static uint32_t hash_row(const void *items, uint32_t position)
{
    const MtTallyRow *row = &((const MtTallyRow *)items)[position];
    return mt_index_mix(row->site, (uint32_t)row->detail * 4 + row->kind);
}

static bool has_key(const MtTally *tally, uint32_t position, const MtTallyRow *row)
{
    const MtTallyRow *own = &tally->rows.items[position];
    return own->site == row->site && own->kind == row->kind && own->detail == row->detail;
}

static uint32_t *find_slot(const MtTally *tally, const MtTallyRow *row)
{
    uint32_t hash = hash_row(row, 0);
    uint32_t attempt = 0;
    uint32_t *slot;
    while (*(slot = mt_index_slot(&tally->index, hash, attempt)) && !has_key(tally, *slot - 1, row))
        attempt++;
    return slot;
}

MtTallyRow *mt_tally_find(const MtTally *tally, const MtTallyRow *row)
{
    uint32_t number = tally->index.capacity ? *find_slot(tally, row) : 0;
    return number ? &tally->rows.items[number - 1] : NULL;
}

static MtTallyRow *find_or_add(MtTally *tally, const MtTallyRow *row)
{
    if (tally->latest < tally->rows.count && has_key(tally, tally->latest, row))
        return &tally->rows.items[tally->latest];
    if (!mt_index_reserve(&tally->index, tally->rows.items, tally->rows.count, hash_row))
        return mt_tally_find(tally, row);
    uint32_t *slot = find_slot(tally, row);
    if (*slot)
        return &tally->rows.items[*slot - 1];
    MtTallyRow *added = mt_array_push(&tally->rows);
    if (added) {
        *added = *row;
        added->bytes = added->blocks = 0;
        *slot = tally->rows.count;
    }
    return added;
}

bool mt_tally_add(MtTally *tally, const MtTallyRow *row)
{
    MtTallyRow *sum = find_or_add(tally, row);
    if (sum) {
        sum->bytes += row->bytes;
        sum->blocks += row->blocks;
        tally->latest = (uint32_t)(sum - tally->rows.items);
    }
    return sum;
}

static int compare_bytes(const void *a, const void *b)
{
    const MtTallyRow *left = a, *right = b;
    return (left->bytes < right->bytes) - (left->bytes > right->bytes);
}

void mt_tally_keep_heaviest(MtTally *tally, uint32_t count, uint64_t least_bytes)
{
    mt_index_clear(&tally->index);
    if (tally->rows.count)
        qsort(tally->rows.items, tally->rows.count, sizeof(MtTallyRow), compare_bytes);
    count = count < tally->rows.count ? count : tally->rows.count;
    while (count && tally->rows.items[count - 1].bytes < least_bytes)
        count--;
    tally->rows.count = count;
    mt_array_shrink(&tally->rows);
}

void mt_tally_clear(MtTally *tally)
{
    mt_array_clear(&tally->rows);
    mt_index_clear(&tally->index);
}
