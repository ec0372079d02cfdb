#include "collector/model/blocks.h"

enum {
    /* A page with fewer blocks takes more memory than they do in the list. */
    DENSE_BLOCKS = 14,
    /* One in this many blocks that find no page may get one. So a place gets its page the sooner
     * the busier it is, and nothing has to be counted. */
    PAGE_CHANCE = 7,
    /* Pages that are busy but not dense are added while the table takes less than this. */
    THRIFTY_BLOCK_BYTES = 29,
    SPARE_BYTES = 64 << 10,
    NOTABLE_BYTES = 2 << 10,
};

#define FOR_EACH_TAKEN(granule, page, first, last) \
    for (unsigned(granule) = (first);              \
         ((granule) = mt_block_page_skip_vacant(page, granule)) <= (last); (granule)++)

static bool fits_cell(const MtBlock *block)
{
    return block->address % MT_CELL_ALIGNMENT == 0 && block->size < MT_CELL_SIZES &&
           mt_birth_site(block->birth) < MT_CELL_SITES;
}

static uint8_t era_of(const MtBlock *block)
{
    return (uint8_t)(mt_birth_tick(block->birth) >> 32);
}

static MtBlockPage *page_of(const MtBlocks *blocks, uintptr_t address)
{
    return address % 2 ? NULL : mt_block_pages_find(&blocks->pages, address);
}

/* The granule is vacant. Returns false if the page cannot have the block. */
static bool add_to_page(MtBlocks *blocks, MtBlockPage **page, const MtBlock *block, unsigned state)
{
    if (!fits_cell(block) || era_of(block) != (*page)->era)
        return false;
    if (!(*page)->free_cell)
        *page = mt_block_pages_enlarge(&blocks->pages, *page);
    if (!(*page)->free_cell)
        return false;
    MtCell *cell =
        mt_block_page_add(*page, block->address, (uint32_t)block->size, mt_birth_site(block->birth),
                          (uint32_t)mt_birth_tick(block->birth));
    cell->bits |= state;
    return true;
}

static bool move_to_list(MtBlocks *blocks, MtBlockPage *page, unsigned granule)
{
    const MtEntry entry = mt_block_page_entry(page, granule);
    if (!mt_block_list_add(&blocks->list, &entry.block, mt_entry_state(&entry)))
        return false;
    mt_block_page_remove(page, granule);
    page->index[granule] = MT_NOT_IN_PAGE;
    return true;
}

static bool dissolve_page(MtBlocks *blocks, MtBlockPage *page)
{
    FOR_EACH_TAKEN (granule, page, 0, MT_GRANULES - 1) {
        if (mt_is_cell_number(page->index[granule]) && !move_to_list(blocks, page, granule))
            return false;
    }
    mt_block_pages_remove(&blocks->pages, page);
    return true;
}

static bool lists_any(const MtBlocks *blocks, uintptr_t first, uintptr_t last, MtEntry *out)
{
    return mt_block_list_find_next(&blocks->list, first, out) && out->block.address <= last;
}

/* Takes over the listed blocks that it can have. */
static MtBlockPage *add_page(MtBlocks *blocks, const MtBlock *newcomer)
{
    uintptr_t number = newcomer->address >> MT_HEAP_PAGE_BITS;
    const uintptr_t last = newcomer->address | (MT_HEAP_PAGE_BYTES - 1);
    MtBlockPage *page = mt_block_pages_add(&blocks->pages, number, era_of(newcomer));
    MtEntry entry, other;
    for (uintptr_t from = number << MT_HEAP_PAGE_BITS;
         page && from && lists_any(blocks, from, last, &entry);) {
        const uintptr_t address = entry.block.address;
        from = (address | (MT_GRANULE_BYTES - 1)) + 1;
        bool is_alone = address + 2 == from || !lists_any(blocks, address + 2, from - 1, &other);
        if (is_alone && add_to_page(blocks, &page, &entry.block, mt_entry_state(&entry)))
            mt_block_list_take(&blocks->list, address, &other.block);
        else
            page->index[mt_granule_of(address)] = MT_NOT_IN_PAGE;
    }
    return page;
}

static bool count_down(const MtEntry *entry, void *context)
{
    unsigned *left = context;
    *left -= fits_cell(&entry->block);
    return *left;
}

static bool deserves_page(MtBlocks *blocks, const MtBlock *block)
{
    if (!fits_cell(block) || block->address < MT_HEAP_PAGE_BYTES)
        return false;
    const MtBlockPage *before = page_of(blocks, block->address - MT_HEAP_PAGE_BYTES);
    bool continues_dense = before && before->capacity > 2 * DENSE_BLOCKS &&
                           mt_block_page_count(before) > 2 * DENSE_BLOCKS;
    if (!continues_dense && ++blocks->pageless_puts % PAGE_CHANCE)
        return false;
    uintptr_t first = block->address & -(uintptr_t)MT_HEAP_PAGE_BYTES;
    return mt_blocks_bytes(blocks) < (uint64_t)blocks->count * THRIFTY_BLOCK_BYTES + SPARE_BYTES ||
           !mt_block_list_visit_range(&blocks->list, first, first + (MT_HEAP_PAGE_BYTES - 1),
                                      count_down, &(unsigned){ DENSE_BLOCKS });
}

static bool add(MtBlocks *blocks, const MtBlock *block)
{
    MtBlockPage *page = page_of(blocks, block->address);
    /* Every 49 days, the blocks that are still there make way for the new era's. */
    if (page && page->era < era_of(block) && dissolve_page(blocks, page))
        page = NULL;
    if (!page && deserves_page(blocks, block))
        page = add_page(blocks, block);
    if (!page)
        return mt_block_list_add(&blocks->list, block, 0);
    unsigned granule = mt_granule_of(block->address);
    if (page->index[granule] == MT_NO_CELL && add_to_page(blocks, &page, block, 0))
        return true;
    if ((mt_is_cell_number(page->index[granule]) && !move_to_list(blocks, page, granule)) ||
        !mt_block_list_add(&blocks->list, block, 0))
        return false;
    page->index[granule] = MT_NOT_IN_PAGE;
    return true;
}

bool mt_blocks_put(MtBlocks *blocks, const MtBlock *block, MtBlock *replaced)
{
    if (!mt_blocks_take(blocks, block->address, replaced))
        replaced->address = 0;
    bool is_added = add(blocks, block);
    blocks->count += is_added;
    return is_added;
}

static void vacate_unless_listed(const MtBlocks *blocks, MtBlockPage *page, unsigned granule)
{
    uintptr_t first = page->number << MT_HEAP_PAGE_BITS | granule * MT_GRANULE_BYTES;
    if (!lists_any(blocks, first, first + (MT_GRANULE_BYTES - 1), &(MtEntry){ .bits = NULL }))
        page->index[granule] = MT_NO_CELL;
}

bool mt_blocks_take(MtBlocks *blocks, uintptr_t address, MtBlock *out)
{
    MtBlockPage *page = page_of(blocks, address);
    unsigned granule = mt_granule_of(address);
    unsigned number = page ? page->index[granule] : MT_NOT_IN_PAGE;
    if (number == MT_NOT_IN_PAGE) {
        if (!mt_block_list_take(&blocks->list, address, out))
            return false;
        if (page)
            vacate_unless_listed(blocks, page, granule);
    } else {
        if (number == MT_NO_CELL || !mt_cell_is_at(&page->cells[number - 1], address))
            return false;
        *out = mt_block_page_entry(page, granule).block;
        mt_block_page_remove(page, granule);
    }
    blocks->count--;
    return true;
}

bool mt_blocks_find(const MtBlocks *blocks, uintptr_t address, MtEntry *out)
{
    MtBlockPage *page = page_of(blocks, address);
    unsigned number = page ? page->index[mt_granule_of(address)] : MT_NOT_IN_PAGE;
    if (number == MT_NOT_IN_PAGE)
        return lists_any(blocks, address, address, out);
    if (number == MT_NO_CELL || !mt_cell_is_at(&page->cells[number - 1], address))
        return false;
    *out = mt_block_page_entry(page, mt_granule_of(address));
    return true;
}

/* Looks back from `address` as far as a cell can reach. Sets `*needs_list` unless it finds a block,
 * and the list can have none in between. */
static bool find_previous_cell(const MtBlocks *blocks, uintptr_t address, MtEntry *out,
                               bool *needs_list)
{
    unsigned left = MT_CELL_SIZES / MT_GRANULE_BYTES + 1;
    for (uintptr_t at = address; left && at >= MT_HEAP_PAGE_BYTES;
         at = (at & -(uintptr_t)MT_HEAP_PAGE_BYTES) - 1) {
        MtBlockPage *page = mt_block_pages_find(&blocks->pages, at);
        unsigned granule = mt_granule_of(at) + 1;
        unsigned steps = granule < left ? granule : left;
        left -= steps;
        *needs_list |= !page;
        while (page && steps--) {
            unsigned number = page->index[--granule];
            if (number == MT_NO_CELL)
                continue;
            if (number == MT_NOT_IN_PAGE)
                *needs_list = true;
            else if ((*out = mt_block_page_entry(page, granule)).block.address <= address)
                return true;
        }
    }
    *needs_list = true;
    return false;
}

bool mt_blocks_find_touched(const MtBlocks *blocks, uintptr_t address, MtEntry *out)
{
    bool needs_list = false;
    bool is_found = find_previous_cell(blocks, address, out, &needs_list);
    MtEntry listed;
    if (needs_list && mt_block_list_find_previous(&blocks->list, address / 2 * 2, &listed) &&
        (!is_found || listed.block.address > out->block.address)) {
        *out = listed;
        is_found = true;
    }
    return is_found && address <= mt_block_end(&out->block);
}

bool mt_blocks_visit(const MtBlocks *blocks, MtBlockVisitor *visit, void *context)
{
    for (MtBlockPage *page = NULL; (page = mt_block_pages_next(&blocks->pages, page));) {
        FOR_EACH_TAKEN (granule, page, 0, MT_GRANULES - 1) {
            if (!mt_is_cell_number(page->index[granule]))
                continue;
            const MtEntry entry = mt_block_page_entry(page, granule);
            if (!visit(&entry, context))
                return false;
        }
    }
    return mt_block_list_visit(&blocks->list, visit, context);
}

/* Both addresses are in the page. */
static bool visit_in_page(const MtBlocks *blocks, MtBlockPage *page, uintptr_t first,
                          uintptr_t last, MtBlockVisitor *visit, void *context)
{
    FOR_EACH_TAKEN (granule, page, mt_granule_of(first), mt_granule_of(last)) {
        if (page->index[granule] != MT_NOT_IN_PAGE) {
            const MtEntry entry = mt_block_page_entry(page, granule);
            if (entry.block.address - first <= last - first && !visit(&entry, context))
                return false;
            continue;
        }
        uintptr_t start = page->number << MT_HEAP_PAGE_BITS | granule * MT_GRANULE_BYTES;
        uintptr_t end = start + (MT_GRANULE_BYTES - 1);
        if (!mt_block_list_visit_range(&blocks->list, start > first ? start : first,
                                       end < last ? end : last, visit, context))
            return false;
    }
    return true;
}

bool mt_blocks_visit_range(const MtBlocks *blocks, uintptr_t first, uintptr_t last,
                           MtBlockVisitor *visit, void *context)
{
    /* Places without a page are taken some at a time, so that a visitor that stops pays little. */
    enum { MAX_JOINED_PAGES = 16 };
    for (uintptr_t end; first <= last; first = end + 1) {
        MtBlockPage *page = mt_block_pages_find(&blocks->pages, first);
        end = first | (MT_HEAP_PAGE_BYTES - 1);
        for (unsigned i = 1; !page && i < MAX_JOINED_PAGES && end < last &&
                             !mt_block_pages_find(&blocks->pages, end + 1);
             i++)
            end += MT_HEAP_PAGE_BYTES;
        end = end < last ? end : last;
        if (page ? !visit_in_page(blocks, page, first, end, visit, context)
                 : !mt_block_list_visit_range(&blocks->list, first, end, visit, context))
            return false;
        if (end == last)
            break;
    }
    return true;
}

void mt_blocks_filter(MtBlocks *blocks, MtBlockTest *keeps, void *context)
{
    blocks->count -= blocks->list.count;
    mt_block_list_filter(&blocks->list, keeps, context);
    blocks->count += blocks->list.count;
    for (MtBlockPage *page = NULL; (page = mt_block_pages_next(&blocks->pages, page));) {
        FOR_EACH_TAKEN (granule, page, 0, MT_GRANULES - 1) {
            unsigned number = page->index[granule];
            if (number == MT_NOT_IN_PAGE)
                vacate_unless_listed(blocks, page, granule);
            if (!mt_is_cell_number(number))
                continue;
            const MtEntry entry = mt_block_page_entry(page, granule);
            if (!keeps(&entry.block, context)) {
                mt_block_page_remove(page, granule);
                blocks->count--;
            }
        }
    }
}

static bool add_to_list(const MtEntry *entry, void *list)
{
    return mt_block_list_add(list, &entry->block, 0);
}

bool mt_blocks_copy(const MtBlocks *blocks, MtBlocks *out)
{
    out->count = blocks->count;
    bool fits = mt_block_pages_copy(&blocks->pages, &out->pages) &&
                mt_block_list_visit(&blocks->list, add_to_list, &out->list);
    if (!fits)
        mt_blocks_clear(out);
    return fits;
}

void mt_blocks_make_inherited(MtBlocks *blocks, MtSiteChoice *choose, void *context)
{
    for (MtBlockPage *page = NULL; (page = mt_block_pages_next(&blocks->pages, page));) {
        FOR_EACH_TAKEN (granule, page, 0, MT_GRANULES - 1) {
            if (page->index[granule] == MT_NOT_IN_PAGE)
                continue;
            const MtEntry entry = mt_block_page_entry(page, granule);
            page->cells[page->index[granule] - 1] = (MtCell){
                .tick = MT_TICK_INHERITED,
                .bits = choose(&entry.block, context) << MT_CELL_SITE_SHIFT |
                        *entry.bits % (1U << MT_CELL_SITE_SHIFT),
            };
        }
        page->era = 0;
    }
    mt_block_list_make_inherited(&blocks->list, choose, context);
}

/* The list grows before the pages can be packed, so this stops early rather than let the table grow
 * much. Returns whether it did, after some progress. */
static bool dissolve_sparse_pages(MtBlocks *blocks)
{
    const uint32_t count = blocks->pages.count;
    const size_t most_bytes = blocks->list.bytes + mt_blocks_bytes(blocks) / 16 + SPARE_BYTES;
    for (MtBlockPage *page = NULL; (page = mt_block_pages_next(&blocks->pages, page));) {
        if (mt_block_page_count(page) < DENSE_BLOCKS &&
            (blocks->list.bytes > most_bytes || !dissolve_page(blocks, page)))
            return blocks->pages.count < count;
    }
    return false;
}

void mt_blocks_tidy(MtBlocks *blocks)
{
    for (bool has_more = true; has_more; mt_block_pages_pack(&blocks->pages))
        has_more = dissolve_sparse_pages(blocks);
    mt_block_list_tidy(&blocks->list);
    blocks->tidied_count = blocks->count;
    blocks->tidied_bytes = mt_blocks_bytes(blocks);
}

bool mt_blocks_are_untidy(const MtBlocks *blocks)
{
    uint32_t change = blocks->count > blocks->tidied_count ? blocks->count - blocks->tidied_count
                                                           : blocks->tidied_count - blocks->count;
    return change > blocks->tidied_count / 8 ||
           mt_blocks_bytes(blocks) >
               blocks->tidied_bytes + blocks->tidied_bytes / 8 + NOTABLE_BYTES;
}

void mt_blocks_clear(MtBlocks *blocks)
{
    mt_block_pages_clear(&blocks->pages);
    mt_block_list_clear(&blocks->list);
    *blocks = (MtBlocks){ .count = 0 };
}
