#include "common/unwind/sample/rule-cache.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

/* The key's slot, or the empty one where it belongs. */
static MtCachedRule *slot_of(const MtRuleCache *self, uint32_t address, bool interrupted)
{
    for (uint32_t index = address * 2654435761U >> 16;; index++) {
        MtCachedRule *slot = &self->slots[index & (self->capacity - 1)];
        if (!slot->is_used || (slot->address == address && slot->interrupted == interrupted))
            return slot;
    }
}

MtCachedRule *mt_rule_cache_find(const MtRuleCache *self, uint32_t address, bool interrupted)
{
    MtCachedRule *slot = self->count ? slot_of(self, address, interrupted) : NULL;
    return slot && slot->is_used ? slot : NULL;
}

static bool make_room(MtRuleCache *self)
{
    if (self->capacity == MT_MAX_CACHED_RULES)
        mt_rule_cache_clear(self);
    MtRuleCache larger = { .capacity = self->capacity ? 2 * self->capacity : FIRST_CAPACITY,
                           .count = self->count };
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (uint32_t i = 0; i < self->capacity; i++) {
        const MtCachedRule *old = &self->slots[i];
        if (old->is_used)
            *slot_of(&larger, old->address, old->interrupted) = *old;
    }
    free(self->slots);
    *self = larger;
    return true;
}

MtCachedRule *mt_rule_cache_add(MtRuleCache *self, uint32_t address, bool interrupted)
{
    if (self->count >= self->capacity / 4 * 3 && !make_room(self))
        return NULL;
    MtCachedRule *slot = slot_of(self, address, interrupted);
    *slot = (MtCachedRule){ .address = address, .is_used = true, .interrupted = interrupted };
    self->count++;
    return slot;
}

void mt_rule_cache_clear(MtRuleCache *self)
{
    free(self->slots);
    *self = (MtRuleCache){ 0 };
}
