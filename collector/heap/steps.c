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

/* Returns the length of the mapping, or 0. */
static size_t measure_mapping(MtHeapWalk *walk, uintptr_t page, uintptr_t offset, uintptr_t flag)
{
    const size_t room = mt_heap_room_at(walk, page);
    if (offset >= room || walk->is_blank(walk->context, page + offset))
        return 0;
    const MtChunkHeader header = mt_heap_header(walk, page + offset);
    const size_t rest = header.size - flag;
    return header.before == offset && rest > 2 * (size_t)walk->word_bytes &&
                   rest <= room - offset && (offset + rest) % walk->page_bytes == 0
               ? offset + rest
               : 0;
}

bool mt_heap_visit_mapped_chunk(MtHeapWalk *walk, uintptr_t page, uintptr_t offset, uintptr_t flag)
{
    const uintptr_t header_bytes = 2 * (uintptr_t)walk->word_bytes;
    size_t length = measure_mapping(walk, page, offset, flag);
    if (!length)
        return false;
    /* memalign leaves that header as it is, and writes another before the aligned address. glibc
     * passes over the first such address if it is too close. */
    const uintptr_t usual = page + offset + header_bytes;
    for (uintptr_t alignment = 2 * header_bytes; alignment && alignment < length; alignment *= 2) {
        uintptr_t moved = mt_round_up(usual, alignment) - header_bytes - page;
        size_t whole = measure_mapping(walk, page, moved, flag);
        if (!whole || page + moved + header_bytes == usual)
            whole = measure_mapping(walk, page, moved += alignment, flag);
        if (whole) {
            offset = moved;
            length = whole;
            break;
        }
    }
    mt_heap_claim(walk, page, page + length);
    walk->visit(walk->context, page + offset + header_bytes, length - offset - header_bytes, false);
    return true;
}
