/* One live allocation, as the collector's tables take and give it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The site and the tick of birth, in one word. */
typedef uint64_t MtBirth;
enum { MT_BIRTH_SITE_BITS = 24, MT_TICK_INHERITED = 0 };

static inline MtBirth mt_birth(uint32_t site, uint64_t tick)
{
    return tick << MT_BIRTH_SITE_BITS | site;
}

static inline uint32_t mt_birth_site(MtBirth birth)
{
    return birth & ((1U << MT_BIRTH_SITE_BITS) - 1);
}

static inline uint64_t mt_birth_tick(MtBirth birth)
{
    return birth >> MT_BIRTH_SITE_BITS;
}

typedef struct {
    uintptr_t address; /* 0 stands for no block, except among mappings. */
    size_t size;
    MtBirth birth;
} MtBlock;

/* A table keeps a few bits beside each block for the leak scan. They are 0 in a new block. */
enum { MT_BLOCK_STATE_BITS = 3, MT_BLOCK_STATE_MASK = (1 << MT_BLOCK_STATE_BITS) - 1 };

/* The bits of a block in a list have room for a note of the scan's too, from this bit up. */
enum { MT_LISTED_NOTE_SHIFT = 16 };

/* A block that was found in a table. `bits` is valid until the table changes. */
typedef struct {
    MtBlock block;
    uint32_t *bits;
} MtEntry;

static inline unsigned mt_entry_state(const MtEntry *entry)
{
    return *entry->bits & MT_BLOCK_STATE_MASK;
}

static inline void mt_entry_set_state(const MtEntry *entry, unsigned state)
{
    *entry->bits = (*entry->bits & ~(uint32_t)MT_BLOCK_STATE_MASK) | state;
}

/* None of these may change the table, but for the entry's state. A visitor returns false to stop.
 */
typedef bool MtBlockVisitor(const MtEntry *entry, void *context);
typedef uint32_t MtSiteChoice(const MtBlock *block, void *context);
typedef bool MtBlockTest(const MtBlock *block, void *context);
