#include "collector/base/index.h"

#include "collector/base/budget.h"

enum { FIRST_CAPACITY = 64, MAX_CAPACITY = 1 << 28 };

static uint32_t full_at(uint32_t capacity)
{
    return sizeof(void *) == 4 ? capacity / 4 * 3 : capacity / 2;
}

void mt_index_clear(MtIndex *index)
{
    mt_budget_give_back(index->slots, index->capacity * sizeof *index->slots);
    *index = (MtIndex){ 0 };
}

bool mt_index_reserve(MtIndex *index, const void *items, uint32_t count, MtIndexHash *hash)
{
    if (count < full_at(index->capacity))
        return true;
    MtIndex larger = { .capacity = FIRST_CAPACITY };
    while (full_at(larger.capacity) <= count && larger.capacity <= MAX_CAPACITY)
        larger.capacity *= 2;
    if (larger.capacity > MAX_CAPACITY ||
        !(larger.slots = mt_budget_take(larger.capacity * sizeof *larger.slots)))
        return false;
    for (uint32_t position = 0; position < count; position++) {
        uint32_t start = hash(items, position);
        uint32_t attempt = 0;
        while (*mt_index_slot(&larger, start, attempt))
            attempt++;
        *mt_index_slot(&larger, start, attempt) = position + 1;
    }
    mt_index_clear(index);
    *index = larger;
    return true;
}
