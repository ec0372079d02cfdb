#include "collector/heap/steps.h"

const uint8_t *mt_heap_read(MtHeapWalk *walk, uintptr_t address, size_t size)
{
    static const uint8_t zeros[MT_HEAP_MAX_READ_BYTES];
    if (walk->has_stopped || address + size < address)
        return zeros;
    const uint8_t *bytes = walk->read(walk->context, address, size);
    walk->has_stopped = !bytes;
    return bytes ? bytes : zeros;
}

size_t mt_heap_room_at(const MtHeapWalk *walk, uintptr_t address)
{
    const MtSpan *area = mt_spans_find(&walk->areas, address);
    return area ? area->end - address : 0;
}

void mt_heap_claim(MtHeapWalk *walk, uintptr_t start, uintptr_t end)
{
    walk->has_stopped |= !mt_spans_add(&walk->regions, start, end);
}

bool mt_heap_search_data(MtHeapWalk *walk,
                         bool (*test)(MtHeapWalk *walk, uintptr_t address, uintptr_t word))
{
    const unsigned word_bytes = walk->word_bytes;
    uint8_t piece[MT_HEAP_MAX_READ_BYTES];
    for (uint32_t i = 0; i < walk->data.count; i++) {
        const MtSpan span = walk->data.items[i];
        for (uintptr_t at = span.start & -sizeof piece; at < span.end && !walk->has_stopped;
             at += sizeof piece) {
            if (walk->is_blank(walk->context, at))
                continue;
            memcpy(piece, mt_heap_read(walk, at, sizeof piece), sizeof piece);
            for (size_t offset = 0; offset < sizeof piece; offset += word_bytes) {
                uintptr_t word = (uintptr_t)mt_heap_decode(&piece[offset], word_bytes);
                if (word && test(walk, at + offset, word))
                    return true;
            }
        }
    }
    return false;
}

bool mt_heap_next_unclaimed_page(MtHeapWalk *walk, uintptr_t *page)
{
    enum { PAGES_PER_READ = 1024 };
    uintptr_t at = *page + walk->page_bytes;
    for (uint32_t i = 0, blanks = 0; i < walk->areas.count && at > *page; i++) {
        const MtSpan *area = &walk->areas.items[i];
        for (at = at > area->start ? at : area->start; at < area->end && !walk->has_stopped;) {
            const MtSpan *region = mt_spans_find(&walk->regions, at);
            if (!region && !walk->is_blank(walk->context, at)) {
                *page = at;
                return true;
            }
            /* Only a read can stop the walk, and an area can be vast. */
            if (++blanks % PAGES_PER_READ == 0)
                mt_heap_read(walk, 0, 1);
            at = mt_round_up(region ? region->end : at + 1, walk->page_bytes);
        }
    }
    return false;
}

typedef struct {
    uintptr_t page;
    uintptr_t flag;
    uintptr_t offset; /* Of the header. */
    size_t length;
} Mapping;

/* Takes the header at this offset, if there is one. */
static bool take_header(MtHeapWalk *walk, Mapping *mapping, uintptr_t offset)
{
    if (offset >= mt_heap_room_at(walk, mapping->page) ||
        walk->is_blank(walk->context, mapping->page + offset))
        return false;
    const MtChunkHeader header = mt_heap_header(walk, mapping->page + offset);
    const size_t length = offset + header.size - mapping->flag;
    if (header.before != offset || length <= offset + 2 * (size_t)walk->word_bytes ||
        length % walk->page_bytes)
        return false;
    mapping->offset = offset;
    mapping->length = length;
    return true;
}

/* memalign leaves the first header as it is, and writes another before the aligned address. What
 * lies between is never written. realloc may move the pages, so only the alignment within a page
 * still holds. */
static void find_aligned_header(MtHeapWalk *walk, Mapping *mapping)
{
    const uintptr_t header_bytes = 2 * (uintptr_t)walk->word_bytes;
    const uintptr_t usual = mapping->offset + header_bytes;
    for (uintptr_t block = 2 * header_bytes; block < walk->page_bytes; block *= 2) {
        if (block > usual && take_header(walk, mapping, block - header_bytes))
            return;
    }
    const size_t room = mt_heap_room_at(walk, mapping->page);
    const size_t limit = room < mapping->length ? room : mapping->length;
    for (uintptr_t block = walk->page_bytes; block < limit && !walk->has_stopped;
         block += walk->page_bytes) {
        const uintptr_t chunk = mapping->page + block - header_bytes;
        if (!walk->is_blank(walk->context, chunk) &&
            (take_header(walk, mapping, block - header_bytes) || mt_heap_word(walk, chunk, 1)))
            return;
    }
}

bool mt_heap_visit_mapped_chunk(MtHeapWalk *walk, uintptr_t page, uintptr_t offset, uintptr_t flag)
{
    Mapping mapping = { .page = page, .flag = flag };
    if (!take_header(walk, &mapping, offset))
        return false;
    find_aligned_header(walk, &mapping);
    if (mapping.length > mt_heap_room_at(walk, page))
        return false;
    const uintptr_t block = mapping.offset + 2 * (uintptr_t)walk->word_bytes;
    mt_heap_claim(walk, page, page + mapping.length);
    walk->visit(walk->context, page + block, mapping.length - block, false);
    return true;
}
