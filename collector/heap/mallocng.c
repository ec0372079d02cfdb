/* musl's allocator since 1.2.1. Blocks lie in the slots of groups, and each group has a record in a
 * list of pages apart from the heap. */
#include "collector/heap/steps.h"

enum { UNIT = 16, IN_BAND_BYTES = 4, PAGE_BYTES = 4096, CLASSES = 48, CLASS_MAPPED = 63 };
enum { SECRET_BYTES = 8, MAX_WORDS_AFTER_SECRET = 12 };

/* The top three bits of the third byte before a block. Less is how many bytes of the slot are
 * unused. */
enum { SPARE_IS_AT_END = 5, SPARE_HOLDS_GROUP = 6, SPARE_IS_MOVED = 7, INDEX_BITS = 5 };

static const uint16_t units_of_class[CLASSES] = {
    1,   2,   3,   4,    5,    6,    7,    8,    9,    10,   12,   15,   18,   20,   25,   31,
    36,  42,  50,  63,   72,   84,   102,  127,  146,  170,  204,  255,  292,  340,  409,  511,
    584, 682, 818, 1023, 1169, 1364, 1637, 2047, 2340, 2730, 3276, 4095, 4680, 5460, 6552, 8191,
};

typedef struct {
    uintptr_t start;
    size_t mapped_bytes; /* 0 if it lies in another group's slot, or in a module's last page. */
    size_t stride;
    unsigned slots;
    uint32_t free_mask;
    bool is_freeable;
} Group;

static size_t record_bytes(const MtHeapWalk *walk)
{
    return 4 * (size_t)walk->word_bytes + 2 * sizeof(uint32_t);
}

/* A page of records starts with the secret, the next page and a count. */
static size_t page_header_bytes(const MtHeapWalk *walk)
{
    return SECRET_BYTES + 2 * (size_t)walk->word_bytes;
}

static bool is_page_of_records(MtHeapWalk *walk, uintptr_t page)
{
    return page % PAGE_BYTES == 0 && mt_heap_room_at(walk, page) &&
           !walk->is_blank(walk->context, page) &&
           mt_heap_number(walk, page + SECRET_BYTES + walk->word_bytes, sizeof(uint32_t)) ==
               (PAGE_BYTES - page_header_bytes(walk)) / record_bytes(walk);
}

/* The allocator's variable starts with the secret, and has the first page soon after. */
static bool is_first_page(MtHeapWalk *walk, uintptr_t address, uintptr_t word)
{
    if (!is_page_of_records(walk, word))
        return false;
    const uint64_t secret = mt_heap_number(walk, word, SECRET_BYTES);
    for (unsigned words = 2; secret && words <= MAX_WORDS_AFTER_SECRET; words++) {
        walk->state_offset = words * walk->word_bytes;
        if (mt_heap_number(walk, address - walk->state_offset, SECRET_BYTES) == secret) {
            walk->state = address - walk->state_offset;
            return true;
        }
    }
    return false;
}

static bool find(MtHeapWalk *walk)
{
    walk->grain_bytes = 1;
    return mt_heap_search_data(walk, is_first_page);
}

/* A record has two links, the group, two masks, and a word of bit fields. Returns false if it is
 * not in use, or the group does not point back to it. */
static bool read_group(MtHeapWalk *walk, uintptr_t record, Group *out)
{
    const size_t word = walk->word_bytes;
    const uint8_t *bytes = mt_heap_read(walk, record, record_bytes(walk));
    const uint8_t *masks = &bytes[3 * word];
    const uint64_t fields = mt_heap_decode(&masks[2 * sizeof(uint32_t)], word);
    const unsigned length_bits = 8 * word - 12;
    bool is_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    const uint64_t pages = is_big ? fields & ((1ULL << length_bits) - 1) : fields >> 12;
    const unsigned class = (fields >> (is_big ? length_bits : 6)) % 64;
    *out = (Group){
        .start = (uintptr_t)mt_heap_decode(&bytes[2 * word], word),
        .mapped_bytes = (size_t)pages * PAGE_BYTES,
        .slots = (fields >> (is_big ? length_bits + 7 : 0)) % 32 + 1,
        .is_freeable = fields >> (is_big ? length_bits + 6 : 5) & 1,
        .free_mask = (uint32_t)(mt_heap_decode(masks, sizeof(uint32_t)) |
                                mt_heap_decode(&masks[sizeof(uint32_t)], sizeof(uint32_t))),
    };
    if (out->slots == 1 && out->mapped_bytes)
        out->stride = out->mapped_bytes - UNIT;
    else if (class < CLASSES)
        out->stride = (size_t)UNIT * units_of_class[class];
    return out->start && out->start % UNIT == 0 && out->stride &&
           (class < CLASSES || class == CLASS_MAPPED) &&
           (!out->mapped_bytes || (out->mapped_bytes <= mt_heap_room_at(walk, out->start) &&
                                   out->slots * out->stride < out->mapped_bytes)) &&
           mt_heap_word(walk, out->start, 0) == record;
}

typedef struct {
    unsigned index;
    unsigned spare;
    size_t units; /* From the group's first slot, or from this one to its block. */
} Header;

static Header read_header(MtHeapWalk *walk, uintptr_t block)
{
    const uint8_t *bytes = mt_heap_read(walk, block - 2 * (size_t)IN_BAND_BYTES, 8);
    return (Header){
        .index = bytes[5] % (1 << INDEX_BITS),
        .spare = bytes[5] >> INDEX_BITS,
        .units = bytes[4] ? mt_heap_decode(bytes, 4) : mt_heap_decode(&bytes[6], 2),
    };
}

/* Returns false unless a block of this slot starts there. */
static bool measure_block(MtHeapWalk *walk, const Group *group, unsigned index, uintptr_t block,
                          const Header *header, size_t *size)
{
    const uintptr_t end = group->start + UNIT + group->stride * (index + 1) - IN_BAND_BYTES;
    if (header->index != index || header->spare > SPARE_IS_AT_END || block > end ||
        header->units != (block - group->start) / UNIT - 1)
        return false;
    size_t spare = header->spare == SPARE_IS_AT_END
                       ? mt_heap_number(walk, end - sizeof(uint32_t), sizeof(uint32_t))
                       : header->spare;
    *size = end - block - spare;
    return spare >= header->spare && spare <= end - block;
}

/* Returns false if the slot is taken, but has no block just now. */
static bool visit_slot(MtHeapWalk *walk, const Group *group, unsigned index)
{
    const uintptr_t slot = group->start + UNIT + group->stride * index;
    Header header = read_header(walk, slot);
    if (header.spare == SPARE_HOLDS_GROUP)
        return true;
    size_t offset = header.spare == SPARE_IS_MOVED ? header.units * UNIT : 0;
    /* The offset has only 16 bits, which a vast alignment exceeds. */
    for (size_t size; offset < group->stride && !walk->has_stopped; offset += UNIT << 16) {
        header = offset ? read_header(walk, slot + offset) : header;
        if (measure_block(walk, group, index, slot + offset, &header, &size)) {
            walk->visit(walk->context, slot + offset, size, false);
            return true;
        }
    }
    return false;
}

static void visit_group(MtHeapWalk *walk, uintptr_t record)
{
    Group group;
    if (!read_group(walk, record, &group)) {
        walk->is_unsettled |= group.start != 0;
        return;
    }
    if (group.mapped_bytes || !group.is_freeable)
        mt_heap_claim(walk, group.start,
                      group.start +
                          (group.mapped_bytes ? group.mapped_bytes : UNIT + group.stride));
    for (unsigned index = 0; index < group.slots; index++) {
        if (!(group.free_mask >> index & 1))
            walk->is_unsettled |= !visit_slot(walk, &group, index);
    }
}

static MtWalkResult walk_heap(MtHeapWalk *walk)
{
    const uint64_t secret = mt_heap_number(walk, walk->state, SECRET_BYTES);
    uintptr_t page = mt_heap_word(walk, walk->state + walk->state_offset, 0);
    for (; page; page = mt_heap_word(walk, page + SECRET_BYTES, 0)) {
        if (!is_page_of_records(walk, page) || mt_spans_find(&walk->regions, page) ||
            mt_heap_number(walk, page, SECRET_BYTES) != secret)
            return walk->manner == MT_WALK_RUNNING ? MT_WALK_DONE : MT_WALK_TORN;
        mt_heap_claim(walk, page, page + PAGE_BYTES);
        for (size_t offset = page_header_bytes(walk); offset + record_bytes(walk) <= PAGE_BYTES;
             offset += record_bytes(walk))
            visit_group(walk, page + offset);
        if (walk->is_unsettled && walk->manner == MT_WALK_STRICTLY)
            return MT_WALK_TORN;
    }
    return MT_WALK_DONE;
}

static size_t measure(MtHeapWalk *walk, uintptr_t address)
{
    const Header header = read_header(walk, address);
    const uintptr_t start = address - (header.units + 1) * UNIT;
    Group group;
    size_t size;
    return read_group(walk, mt_heap_word(walk, start, 0), &group) && group.start == start &&
                   measure_block(walk, &group, header.index, address, &header, &size)
               ? size
               : 0;
}

const MtHeapLayout mt_heap_mallocng = {
    .name = "musl",
    .find = find,
    .walk = walk_heap,
    .measure = measure,
};
