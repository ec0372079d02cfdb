#include "collector/model/tally.h"

static uint32_t hash_row(const void *items, uint32_t position)
{
    const MtTallyRow *row = &((const MtTallyRow *)items)[position];
    return mt_index_mix(row->site, (uint32_t)row->detail * 4 + row->kind);
}

bool mt_tally_add(MtTally *tally, const MtTallyRow *row)
{
    if (!mt_index_reserve(&tally->index, tally->rows.items, tally->rows.count, hash_row))
        return false;
    uint32_t hash = hash_row(row, 0);
    uint32_t *slot;
    for (uint32_t attempt = 0; *(slot = mt_index_slot(&tally->index, hash, attempt)); attempt++) {
        MtTallyRow *sum = &tally->rows.items[*slot - 1];
        if (sum->site == row->site && sum->kind == row->kind && sum->detail == row->detail) {
            sum->bytes += row->bytes;
            sum->blocks += row->blocks;
            return true;
        }
    }
    MtTallyRow *added = mt_array_push(&tally->rows);
    if (added) {
        *added = *row;
        *slot = tally->rows.count;
    }
    return added;
}

void mt_tally_clear(MtTally *tally)
{
    mt_array_clear(&tally->rows);
    mt_index_clear(&tally->index);
}
