#include "collector/holders/keys.h"

static uint32_t hash_key(const void *items, uint32_t position)
{
    uint64_t key = ((const uint64_t *)items)[position];
    return mt_index_mix((uint32_t)key, (uint32_t)(key >> 32));
}

static uint32_t *find_slot(const MtKeys *keys, uint64_t key)
{
    uint32_t hash = hash_key(&key, 0);
    uint32_t attempt = 0;
    uint32_t *slot;
    while (*(slot = mt_index_slot(&keys->index, hash, attempt)) &&
           keys->all.items[*slot - 1] != key)
        attempt++;
    return slot;
}

uint16_t mt_keys_find(const MtKeys *keys, uint64_t key)
{
    return keys->index.capacity ? (uint16_t)*find_slot(keys, key) : 0;
}

uint16_t mt_keys_add(MtKeys *keys, uint64_t key, MtAllowance *allowance, MtUrgency urgency)
{
    if (allowance->used >= allowance->most * urgency / MT_URGENCY_HEAVY ||
        !mt_index_reserve(&keys->index, keys->all.items, keys->all.count, hash_key) ||
        !mt_array_reserve(&keys->all, keys->all.count + 1))
        return 0;
    allowance->used++;
    keys->all.items[keys->all.count] = key;
    *find_slot(keys, key) = keys->all.count + 1;
    return (uint16_t)++keys->all.count;
}

void mt_keys_clear(MtKeys *keys)
{
    mt_array_clear(&keys->all);
    mt_index_clear(&keys->index);
}
