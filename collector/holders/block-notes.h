/* Sixteen bits for each block of a table, for the length of a scan. They start as 0.
 *
 * A listed block has them in its item. Those of the blocks in pages are in an array here, in the
 * order of their cells, so they are lost when a page moves. */
#pragma once

#include "collector/model/blocks.h"

/* Every page has a header longer than this, so such a stretch has the cells of one page at most. */
enum { MT_NOTE_STRETCH_BYTES = MT_GRANULES };

/* All zeros has none. */
typedef struct {
    const MtBlocks *table;
    MtBlockPages pages; /* As they were at the start. */
    uint32_t *shifts;   /* For each stretch: from a cell's position in the pages to its note's. */
    uint16_t *notes;
    uint32_t count;
    size_t bytes;
} MtBlockNotes;

/* Returns false if that would take more than `most_bytes`. */
bool mt_block_notes_start(MtBlockNotes *notes, const MtBlocks *table, size_t most_bytes);
void mt_block_notes_clear(MtBlockNotes *notes);

static inline bool mt_block_notes_hold(const MtBlockNotes *notes)
{
    const MtBlockPages *pages = &notes->table->pages;
    return pages->memory == notes->pages.memory && pages->count == notes->pages.count &&
           pages->used_bytes == notes->pages.used_bytes &&
           pages->unused_bytes == notes->pages.unused_bytes;
}

/* Returns NULL for a listed block. */
static inline uint16_t *mt_block_note_of_cell(const MtBlockNotes *notes, const MtEntry *entry)
{
    uintptr_t offset = (uintptr_t)entry->bits - (uintptr_t)notes->pages.memory;
    if (offset >= notes->pages.used_bytes)
        return NULL;
    uint32_t position =
        (uint32_t)(offset / sizeof(MtCell)) - notes->shifts[offset / MT_NOTE_STRETCH_BYTES];
    return &notes->notes[position < notes->count ? position : notes->count];
}

static inline uint16_t mt_block_note(const MtBlockNotes *notes, const MtEntry *entry)
{
    const uint16_t *note = mt_block_note_of_cell(notes, entry);
    return note ? *note : (uint16_t)(*entry->bits >> MT_LISTED_NOTE_SHIFT);
}

static inline void mt_block_set_note(const MtBlockNotes *notes, const MtEntry *entry,
                                     uint16_t value)
{
    uint16_t *note = mt_block_note_of_cell(notes, entry);
    if (note)
        *note = value;
    else
        *entry->bits = (uint16_t)*entry->bits | (uint32_t)value << MT_LISTED_NOTE_SHIFT;
}
