/* Small blocks that lie close together, in 8 bytes each and about 3 for finding them.
 *
 * A page describes 4 KiB of a program's heap. Its index has a byte for each 16 of those bytes,
 * which gives the cell of the block that starts there. All pages lie in one piece of memory and
 * refer to each other by offset, so that it can be packed, and goes back to the system in one call.
 * Whatever can add or enlarge a page can move all of them. */
#pragma once

#include "collector/base/hot.h"
#include "collector/model/block.h"

#include <string.h>

enum {
    MT_HEAP_PAGE_BITS = 12,
    MT_HEAP_PAGE_BYTES = 1 << MT_HEAP_PAGE_BITS,
    MT_GRANULE_BYTES = 16,
    MT_GRANULES = MT_HEAP_PAGE_BYTES / MT_GRANULE_BYTES,
    MT_CELL_ALIGNMENT = 8,
    MT_CELL_SIZE_SHIFT = 4,
    MT_CELL_SITE_SHIFT = 14,
    MT_CELL_SIZES = 1 << (MT_CELL_SITE_SHIFT - MT_CELL_SIZE_SHIFT),
    MT_CELL_SITES = 1 << (32 - MT_CELL_SITE_SHIFT),
};

/* Any other value in an index is the number of a cell, from 1. */
enum { MT_NO_CELL = 0, MT_NOT_IN_PAGE = 255 };

typedef struct {
    uint32_t tick; /* The low half. In a free cell, the number of the next free one. */
    uint32_t bits; /* From the top: the site, the size, the address's bit of value 8, the state. */
} MtCell;

typedef struct {
    uintptr_t number; /* Its address in pages. 0 if it is no longer in use. */
    uint32_t next;    /* The offset of the next page in its bucket, or 0. */
    uint8_t era;      /* The high half of its blocks' ticks. */
    uint8_t free_cell;
    uint8_t capacity;
    uint8_t index[MT_GRANULES];
    MtCell cells[];
} MtBlockPage;

/* All zeros has no pages. */
typedef struct {
    uint8_t *memory;
    uint32_t *buckets;
    uint32_t bucket_shift;
    uint32_t count;
    uint32_t capacity_bytes;
    uint32_t used_bytes;
    uint32_t unused_bytes; /* In the pages that are no longer in use, */
    uint32_t first_unused; /* and the offset of the first of those. */
    uint32_t newest;       /* The offset of the page that ends the used bytes, or 0. */
} MtBlockPages;

static inline uint32_t *mt_block_pages_bucket(const MtBlockPages *pages, uintptr_t number)
{
    return &pages->buckets[(uint32_t)number * 0x9e3779b1U >> pages->bucket_shift];
}

/* There must be at least one page. Returns NULL if none has this address. */
MT_HOT MtBlockPage *mt_block_pages_look_up(const MtBlockPages *pages, uintptr_t address)
{
    uintptr_t number = address >> MT_HEAP_PAGE_BITS;
    for (uint32_t offset = *mt_block_pages_bucket(pages, number); __builtin_expect(offset, 1);) {
        MtBlockPage *page = (MtBlockPage *)&pages->memory[offset];
        if (__builtin_expect(page->number == number, 1))
            return page;
        offset = page->next;
    }
    return NULL;
}

static inline MtBlockPage *mt_block_pages_find(const MtBlockPages *pages, uintptr_t address)
{
    return pages->count ? mt_block_pages_look_up(pages, address) : NULL;
}

static inline unsigned mt_granule_of(uintptr_t address)
{
    return address / MT_GRANULE_BYTES % MT_GRANULES;
}

static inline bool mt_is_cell_number(unsigned number)
{
    return number - 1 < MT_NOT_IN_PAGE - 1;
}

/* Whether a cell of this address's granule is for just this address. */
static inline bool mt_cell_is_at(const MtCell *cell, uintptr_t address)
{
    return (cell->bits & MT_CELL_ALIGNMENT) == address % MT_GRANULE_BYTES;
}

static inline uint32_t mt_cell_size(const MtCell *cell)
{
    return (cell->bits >> MT_CELL_SIZE_SHIFT) % MT_CELL_SIZES;
}

static inline uint32_t mt_cell_site(const MtCell *cell)
{
    return cell->bits >> MT_CELL_SITE_SHIFT;
}

/* The page has a free cell and none for this address's granule, and the values fit in a cell. */
MT_HOT MtCell *mt_block_page_add(MtBlockPage *page, uintptr_t address, uint32_t size, uint32_t site,
                                 uint32_t tick)
{
    unsigned number = page->free_cell;
    MtCell *cell = &page->cells[number - 1];
    page->free_cell = (uint8_t)cell->tick;
    page->index[mt_granule_of(address)] = (uint8_t)number;
    cell->tick = tick;
    cell->bits =
        site << MT_CELL_SITE_SHIFT | size << MT_CELL_SIZE_SHIFT | (address & MT_CELL_ALIGNMENT);
    return cell;
}

MT_HOT void mt_block_page_remove(MtBlockPage *page, unsigned granule)
{
    unsigned number = page->index[granule];
    page->cells[number - 1].tick = page->free_cell;
    page->free_cell = (uint8_t)number;
    page->index[granule] = MT_NO_CELL;
}

/* The first granule from this one on that is not vacant, or MT_GRANULES. */
static inline unsigned mt_block_page_skip_vacant(const MtBlockPage *page, unsigned granule)
{
    for (size_t word; granule < MT_GRANULES && page->index[granule] == MT_NO_CELL;) {
        if (granule % sizeof word == 0 &&
            !*(size_t *)memcpy(&word, &page->index[granule], sizeof word))
            granule += sizeof word;
        else
            granule++;
    }
    return granule;
}

/* The granule has a cell. */
static inline MtEntry mt_block_page_entry(MtBlockPage *page, unsigned granule)
{
    MtCell *cell = &page->cells[page->index[granule] - 1];
    return (MtEntry){
        .block = { .address = page->number << MT_HEAP_PAGE_BITS | granule * MT_GRANULE_BYTES |
                              (cell->bits & MT_CELL_ALIGNMENT),
                   .size = mt_cell_size(cell),
                   .birth = mt_birth(mt_cell_site(cell), (uint64_t)page->era << 32 | cell->tick) },
        .bits = &cell->bits,
    };
}

unsigned mt_block_page_count(const MtBlockPage *page);

/* Adds an empty page, whose number is not 0. Returns NULL past the memory limit. */
MtBlockPage *mt_block_pages_add(MtBlockPages *pages, uintptr_t number, uint8_t era);

/* Gives a full page more cells. Returns where it is now; it may still be full. */
MtBlockPage *mt_block_pages_enlarge(MtBlockPages *pages, MtBlockPage *page);

/* It moves no other page. */
void mt_block_pages_remove(MtBlockPages *pages, MtBlockPage *page);

/* Goes through the pages in no order: the first for NULL, and NULL after the last. */
MtBlockPage *mt_block_pages_next(const MtBlockPages *pages, const MtBlockPage *page);

/* Gives back all memory that holds no block. */
void mt_block_pages_pack(MtBlockPages *pages);

/* `out` has no pages. Returns false, and leaves it so, past the memory limit. */
bool mt_block_pages_copy(const MtBlockPages *pages, MtBlockPages *out);

size_t mt_block_pages_bytes(const MtBlockPages *pages);
void mt_block_pages_clear(MtBlockPages *pages);
