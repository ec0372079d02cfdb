/* The rules of one file, by the address in it. A zeroed cache is empty. */
#pragma once

#include "common/unwind/unwind.h"

/* At 32 bytes each. A cache that fills up starts again. */
enum { MT_MAX_CACHED_RULES = 1 << 15 };

typedef struct {
    MtRule rule;
    uint32_t address; /* As the sample gave it. */
    bool is_used;
    bool interrupted;
    uint8_t mode;     /* The bit that `address` may lack. */
    uint8_t attempts; /* How often the rule has been derived. */
} MtCachedRule;

typedef struct {
    MtCachedRule *slots;
    uint32_t capacity, count;
} MtRuleCache;

/* Returns NULL if there is none. An entry lasts until the next is added. */
MtCachedRule *mt_rule_cache_find(const MtRuleCache *self, uint32_t address, bool interrupted);

/* Adds an entry with no rule, for a key that has none. Returns NULL without memory. */
MtCachedRule *mt_rule_cache_add(MtRuleCache *self, uint32_t address, bool interrupted);

void mt_rule_cache_clear(MtRuleCache *self);
