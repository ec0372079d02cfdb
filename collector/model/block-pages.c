#include "collector/model/block-pages.h"

#include "collector/base/budget.h"

#include <string.h>

enum {
    FIRST_OFFSET = 8, /* So that 0 is no page. */
    MAX_CELLS = MT_NOT_IN_PAGE - 1,
    STEP_CELLS = 32,
    MIN_BUCKET_BITS = 4,
    MIN_STEP_BYTES = 2 << 10,
    TOLERATED_UNUSED_BYTES = 8 << 10,
};

#define MAX_BYTES (3U << 30)

static uint32_t page_bytes(unsigned capacity)
{
    return sizeof(MtBlockPage) + capacity * sizeof(MtCell);
}

static MtBlockPage *page_at(const MtBlockPages *pages, uint32_t offset)
{
    return (MtBlockPage *)&pages->memory[offset];
}

static uint32_t offset_of(const MtBlockPages *pages, const MtBlockPage *page)
{
    return (uint32_t)((const uint8_t *)page - pages->memory);
}

static size_t bucket_bytes(const MtBlockPages *pages)
{
    return pages->buckets ? sizeof *pages->buckets << (32 - pages->bucket_shift) : 0;
}

static uint32_t *link_to(const MtBlockPages *pages, const MtBlockPage *page)
{
    uint32_t *link = mt_block_pages_bucket(pages, page->number);
    while (page_at(pages, *link) != page)
        link = &page_at(pages, *link)->next;
    return link;
}

static void link_page(const MtBlockPages *pages, MtBlockPage *page)
{
    uint32_t *bucket = mt_block_pages_bucket(pages, page->number);
    page->next = *bucket;
    *bucket = offset_of(pages, page);
}

MtBlockPage *mt_block_pages_next(const MtBlockPages *pages, const MtBlockPage *page)
{
    uint32_t offset = page ? offset_of(pages, page) + page_bytes(page->capacity) : FIRST_OFFSET;
    while (offset < pages->used_bytes && !page_at(pages, offset)->number)
        offset += page_bytes(page_at(pages, offset)->capacity);
    return offset < pages->used_bytes ? page_at(pages, offset) : NULL;
}

/* Too few buckets only make it slower. */
static void fit_buckets(MtBlockPages *pages, uint32_t page_count)
{
    unsigned bits = MIN_BUCKET_BITS;
    while (1U << bits < page_count)
        bits++;
    uint32_t *buckets =
        32 - bits == pages->bucket_shift ? NULL : mt_budget_take(sizeof *buckets << bits);
    if (!buckets)
        return;
    mt_budget_give_back(pages->buckets, bucket_bytes(pages));
    pages->buckets = buckets;
    pages->bucket_shift = 32 - bits;
    for (MtBlockPage *page = NULL; (page = mt_block_pages_next(pages, page));)
        link_page(pages, page);
}

static bool resize(MtBlockPages *pages, uint32_t bytes)
{
    uint8_t *memory = mt_budget_resize(pages->memory, pages->capacity_bytes, bytes);
    if (memory) {
        pages->memory = memory;
        pages->capacity_bytes = bytes;
        mt_budget_keep_from_children(memory, bytes);
    }
    return memory;
}

unsigned mt_block_page_count(const MtBlockPage *page)
{
    unsigned count = page->capacity;
    for (unsigned number = page->free_cell; number; number = page->cells[number - 1].tick)
        count--;
    return count;
}

/* Moves the cells at the end into the free ones, and leaves the page full. */
static void trim(MtBlockPage *page)
{
    unsigned count = mt_block_page_count(page);
    unsigned vacant = page->free_cell;
    for (unsigned granule = 0; granule < MT_GRANULES && vacant; granule++) {
        unsigned number = page->index[granule];
        if (number <= count || number == MT_NOT_IN_PAGE)
            continue;
        while (vacant > count)
            vacant = page->cells[vacant - 1].tick;
        unsigned next = page->cells[vacant - 1].tick;
        page->cells[vacant - 1] = page->cells[number - 1];
        page->index[granule] = (uint8_t)vacant;
        vacant = next;
    }
    page->capacity = (uint8_t)count;
    page->free_cell = MT_NO_CELL;
}

/* Closes the gaps from this offset on. */
static void slide(MtBlockPages *pages, uint32_t start, bool trims)
{
    uint32_t to = start;
    pages->newest = 0;
    for (uint32_t from = start, step; from < pages->used_bytes; from += step) {
        MtBlockPage *page = page_at(pages, from);
        step = page_bytes(page->capacity);
        if (!page->number)
            continue;
        if (trims)
            trim(page);
        *link_to(pages, page) = pages->newest = to;
        uint32_t bytes = page_bytes(page->capacity);
        memmove(page_at(pages, to), page, bytes);
        to += bytes;
    }
    pages->used_bytes = to;
    pages->unused_bytes = 0;
}

static bool make_room(MtBlockPages *pages, uint32_t bytes)
{
    /* Sliding is worth it once it gains an eighth of what it moves. */
    if (pages->unused_bytes > TOLERATED_UNUSED_BYTES &&
        pages->unused_bytes > (pages->used_bytes - pages->first_unused) / 8)
        slide(pages, pages->first_unused, false);
    if (!pages->used_bytes)
        pages->used_bytes = FIRST_OFFSET;
    uint32_t needed = pages->used_bytes + bytes;
    return needed <= pages->capacity_bytes ||
           (needed < MAX_BYTES && resize(pages, needed + needed / 16 + MIN_STEP_BYTES));
}

/* The page is full, and the last in memory. */
static void add_cells(MtBlockPages *pages, MtBlockPage *page, unsigned capacity)
{
    for (unsigned number = page->capacity + 1U; number <= capacity; number++)
        page->cells[number - 1].tick = number < capacity ? number + 1 : MT_NO_CELL;
    page->free_cell = page->capacity + 1;
    page->capacity = (uint8_t)capacity;
    pages->newest = offset_of(pages, page);
    pages->used_bytes = pages->newest + page_bytes(capacity);
}

MtBlockPage *mt_block_pages_add(MtBlockPages *pages, uintptr_t number, uint8_t era)
{
    /* A heap that grows fills one page after another, so the last is likely to be complete. */
    if (pages->newest) {
        MtBlockPage *last = page_at(pages, pages->newest);
        trim(last);
        pages->used_bytes = pages->newest + page_bytes(last->capacity);
    }
    if (pages->count >= bucket_bytes(pages) / sizeof *pages->buckets)
        fit_buckets(pages, pages->count + 1);
    if (!pages->buckets || !make_room(pages, page_bytes(STEP_CELLS)))
        return NULL;
    MtBlockPage *page = page_at(pages, pages->used_bytes);
    *page = (MtBlockPage){ .number = number, .era = era };
    add_cells(pages, page, STEP_CELLS);
    link_page(pages, page);
    pages->count++;
    return page;
}

static void give_up(MtBlockPages *pages, MtBlockPage *page)
{
    uint32_t offset = offset_of(pages, page);
    if (!pages->unused_bytes || offset < pages->first_unused)
        pages->first_unused = offset;
    pages->unused_bytes += page_bytes(page->capacity);
    pages->newest = offset == pages->newest ? 0 : pages->newest;
    page->number = 0;
}

MtBlockPage *mt_block_pages_enlarge(MtBlockPages *pages, MtBlockPage *page)
{
    if (page->capacity == MAX_CELLS)
        return page;
    uintptr_t address = page->number << MT_HEAP_PAGE_BITS;
    bool is_newest = offset_of(pages, page) == pages->newest;
    unsigned capacity = page->capacity + (is_newest ? STEP_CELLS : page->capacity / 4 + 4);
    capacity = capacity < MAX_CELLS ? capacity : MAX_CELLS;
    bool has_room = make_room(pages, page_bytes(capacity));
    page = mt_block_pages_look_up(pages, address);
    if (!has_room)
        return page;
    if (!is_newest) {
        MtBlockPage *moved = page_at(pages, pages->used_bytes);
        memcpy(moved, page, page_bytes(page->capacity));
        *link_to(pages, page) = pages->used_bytes;
        give_up(pages, page);
        page = moved;
    }
    add_cells(pages, page, capacity);
    return page;
}

void mt_block_pages_remove(MtBlockPages *pages, MtBlockPage *page)
{
    *link_to(pages, page) = page->next;
    give_up(pages, page);
    pages->count--;
}

void mt_block_pages_pack(MtBlockPages *pages)
{
    if (!pages->count) {
        mt_block_pages_clear(pages);
        return;
    }
    slide(pages, FIRST_OFFSET, true);
    resize(pages, pages->used_bytes);
    fit_buckets(pages, pages->count);
}

bool mt_block_pages_copy(const MtBlockPages *pages, MtBlockPages *out)
{
    if (!pages->count)
        return true;
    *out = *pages;
    out->memory = NULL;
    out->capacity_bytes = 0;
    out->buckets = mt_budget_take(bucket_bytes(pages));
    if (!out->buckets || !resize(out, pages->used_bytes)) {
        mt_block_pages_clear(out);
        return false;
    }
    memcpy(out->buckets, pages->buckets, bucket_bytes(pages));
    memcpy(out->memory, pages->memory, pages->used_bytes);
    return true;
}

size_t mt_block_pages_bytes(const MtBlockPages *pages)
{
    return pages->capacity_bytes + bucket_bytes(pages);
}

void mt_block_pages_clear(MtBlockPages *pages)
{
    mt_budget_give_back(pages->memory, pages->capacity_bytes);
    mt_budget_give_back(pages->buckets, bucket_bytes(pages));
    *pages = (MtBlockPages){ 0 };
}
