#include "collector/scan/pointer-copy.h"

void mt_pointer_copy_start(MtPointerCopy *copy, const MtBlocks *original)
{
    uint64_t least_bytes =
        mt_blocks_bytes(original) + (uint64_t)original->count * 2 * sizeof(void *);
    copy->stage = MT_COPY_FILLING;
    copy->has_failed = mt_budget_used() + least_bytes > mt_budget_limit();
    mt_pointer_copy_add_word(copy, 0, MT_SETTING_PLAIN, false);
    copy->first_word = copy->words.count;
}

void mt_pointer_copy_add_word(MtPointerCopy *copy, uintptr_t word, MtSetting setting,
                              bool is_packed)
{
    if (copy->has_failed || !mt_array_reserve(&copy->words, copy->words.count + 1) ||
        !mt_array_reserve(&copy->flags, copy->flags.count + 1)) {
        copy->has_failed = true;
        return;
    }
    copy->words.items[copy->words.count++] = word;
    copy->flags.items[copy->flags.count++] =
        (MtWordFlags){ .setting = setting, .is_packed = is_packed };
}

void mt_pointer_copy_add_block(MtPointerCopy *copy, const MtBlock *block, unsigned state)
{
    uint32_t first = copy->first_word < copy->words.count ? copy->first_word : 0;
    if (first)
        copy->flags.items[copy->flags.count - 1].is_last = true;
    copy->first_word = copy->words.count;
    const MtBlock own = { block->address, block->size,
                          mt_birth(mt_birth_site(block->birth), first) };
    MtEntry entry;
    if (mt_blocks_put(&copy->table, &own, &entry.block) &&
        mt_blocks_find(&copy->table, own.address, &entry))
        mt_entry_set_state(&entry, state);
    else
        copy->has_failed = true;
}

void mt_pointer_copy_clear(MtPointerCopy *copy)
{
    mt_blocks_clear(&copy->table);
    mt_array_clear(&copy->words);
    mt_array_clear(&copy->flags);
}
