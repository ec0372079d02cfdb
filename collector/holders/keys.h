/* Numbers distinct keys from 1 on. The tables of a labeller are made of these, and share one
 * allowance of entries, of which the last are kept for what matters most. */
#pragma once

#include "collector/base/budget.h"
#include "collector/base/index.h"

enum { MT_MAX_KEYS = (1 << 14) - 1 };

/* In eighths of the allowance. */
typedef enum { MT_URGENCY_LIGHT = 5, MT_URGENCY_PASSING = 6, MT_URGENCY_HEAVY = 8 } MtUrgency;

typedef struct {
    uint32_t used;
    uint32_t most; /* Up to MT_MAX_KEYS. */
} MtAllowance;

/* All zeros is empty. */
typedef struct {
    MT_ARRAY(uint64_t) all;
    MtIndex index;
} MtKeys;

/* Returns 0 if it is not there. */
uint16_t mt_keys_find(const MtKeys *keys, uint64_t key);

/* The key must be new. Returns 0 past the allowance or the memory limit. */
uint16_t mt_keys_add(MtKeys *keys, uint64_t key, MtAllowance *allowance, MtUrgency urgency);

static inline uint64_t mt_keys_get(const MtKeys *keys, uint16_t number)
{
    return keys->all.items[number - 1];
}

void mt_keys_clear(MtKeys *keys);
