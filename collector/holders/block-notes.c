#include "collector/holders/block-notes.h"

static bool erase_note(const MtEntry *entry, void *notes)
{
    mt_block_set_note(notes, entry, 0);
    return true;
}

static uint32_t offset_of_cell(const MtBlockPages *pages, const MtBlockPage *page, unsigned number)
{
    return (uint32_t)((const uint8_t *)&page->cells[number].bits - pages->memory);
}

bool mt_block_notes_start(MtBlockNotes *notes, const MtBlocks *table, size_t most_bytes)
{
    const MtBlockPages *pages = &table->pages;
    uint32_t count = 0;
    for (const MtBlockPage *page = NULL; (page = mt_block_pages_next(pages, page));)
        count += page->capacity;
    size_t stretches = pages->used_bytes / MT_NOTE_STRETCH_BYTES + 1;
    size_t bytes = stretches * sizeof *notes->shifts + (count + 1) * sizeof *notes->notes;
    uint32_t *shifts = bytes <= most_bytes ? mt_budget_take(bytes) : NULL;
    if (!shifts)
        return false;
    *notes = (MtBlockNotes){ .table = table,
                             .pages = *pages,
                             .shifts = shifts,
                             .notes = (uint16_t *)&shifts[stretches],
                             .bytes = bytes };
    for (const MtBlockPage *page = NULL; (page = mt_block_pages_next(pages, page));) {
        uint32_t first = offset_of_cell(pages, page, 0);
        uint32_t last = offset_of_cell(pages, page, page->capacity - 1U);
        for (uint32_t i = first / MT_NOTE_STRETCH_BYTES; i <= last / MT_NOTE_STRETCH_BYTES; i++)
            shifts[i] = first / (uint32_t)sizeof(MtCell) - notes->count;
        notes->count += page->capacity;
    }
    mt_block_list_visit(&table->list, erase_note, notes);
    return true;
}

void mt_block_notes_clear(MtBlockNotes *notes)
{
    mt_budget_give_back(notes->shifts, notes->bytes);
    *notes = (MtBlockNotes){ .table = NULL };
}
