#include "collector/scan/words.h"

enum { TAG_BITS = 16, MIN_ALIGNMENT = 4 };

typedef struct {
    MtGraph *graph;
    const uint8_t *bytes;
    size_t size;
    uint32_t source;
    bool is_root;
    MtRootKind kind;
} Piece;

/* glibc points to a free chunk two words before its bytes, and lends the first of those words to
 * the block before it. */
static bool may_be_next_chunk(const MtGraph *graph, const MtScanBlock *block, uintptr_t word)
{
    return word != block->address && word % (2 * graph->word_bytes) == 0 &&
           block->address + block->size - word <= graph->word_bytes;
}

/* Allocators and loops leave the address of a block's end behind them. */
static bool is_leftover(const Piece *piece, const MtScanBlock *block, uintptr_t word)
{
    bool is_end = word == mt_scan_block_end(block);
    if (piece->kind == MT_ROOT_ALLOCATOR_TRACES)
        return is_end || may_be_next_chunk(piece->graph, block, word);
    return is_end && piece->kind == MT_ROOT_STACK;
}

static bool add_pointer(MtGraph *graph, uintptr_t word)
{
    uintptr_t *pointer = mt_array_push(&graph->pointers);
    if (pointer)
        *pointer = word;
    return pointer;
}

static MtSetting find_setting(const Piece *piece, size_t offset)
{
    if (piece->graph->word_bytes != sizeof(uint32_t) || piece->source == MT_NO_SOURCE)
        return MT_SETTING_PLAIN;
    return mt_noise_setting(&piece->graph->noise_map, piece->bytes, piece->size / sizeof(uint32_t),
                            offset / sizeof(uint32_t));
}

static bool add_word(const Piece *piece, uintptr_t word, MtSetting setting)
{
    MtGraph *graph = piece->graph;
    if (!piece->is_root && setting == MT_SETTING_PLAIN)
        return add_pointer(graph, word);
    uint32_t index = mt_live_blocks_find_touched(graph->live, word);
    const MtScanBlock *block = index == MT_NO_BLOCK ? NULL : &graph->live->blocks.items[index];
    if (!block || is_leftover(piece, block, word))
        return true;
    bool is_start = word == block->address;
    if (setting == MT_SETTING_PLAIN || (setting == MT_SETTING_NEAR_NOISE && is_start)) {
        if (!piece->is_root)
            return add_pointer(graph, word);
        mt_graph_reach(graph, index, is_start ? MT_REACHED : MT_REACHED_INSIDE);
        return true;
    }
    MtSuspect *suspect = mt_array_push(&graph->suspects);
    if (!suspect)
        return false;
    *suspect = (MtSuspect){ .block = index,
                            .site = block->site,
                            .offset = (uint32_t)(word - block->address),
                            .source = piece->source,
                            .slot = piece->is_root ? MT_NO_SLOT : graph->pointers.count,
                            .setting = (uint8_t)setting };
    return piece->is_root || add_pointer(graph, 0);
}

static bool add_packed(const Piece *piece, uintptr_t word, size_t offset)
{
    const MtLiveBlocks *live = piece->graph->live;
    uint32_t index = mt_live_blocks_find_at(live, word);
    if (index == MT_NO_BLOCK || live->blocks.items[index].address != word)
        return true;
    /* Its own two halves look like noise. */
    bool is_amid_noise = find_setting(piece, offset) == MT_SETTING_AMID_NOISE;
    return add_word(piece, word + 1, is_amid_noise ? MT_SETTING_AMID_NOISE : MT_SETTING_PLAIN);
}

/* Inlined once for each size of word. */
static inline __attribute__((always_inline)) bool add_words(const Piece *piece, unsigned word_bytes)
{
    const MtLiveBlocks *live = piece->graph->live;
    const uintptr_t lowest = live->regions.items[0].start;
    const uintptr_t span = live->regions.items[live->regions.count - 1].end - lowest;
    const uint8_t *bytes = piece->bytes;
    const size_t size = piece->size;
    for (size_t offset = 0; offset + word_bytes <= size; offset += word_bytes) {
        uintptr_t word = mt_word_at(&bytes[offset], word_bytes);
        uintptr_t untagged = word & UINTPTR_MAX >> TAG_BITS;
        if (word - lowest <= span) {
            if (mt_live_blocks_may_touch(live, word) &&
                !add_word(piece, word, find_setting(piece, offset)))
                return false;
        } else if (word_bytes > sizeof(uint32_t) && untagged - lowest < span) {
            if (mt_live_blocks_may_touch(live, untagged) &&
                !add_word(piece, untagged | 1, MT_SETTING_PLAIN))
                return false;
        }

        /* What starts later in this word ends in the next. */
        size_t rest = size - offset - word_bytes;
        size_t last = offset + (rest < word_bytes ? rest : word_bytes - 1);
        if (!word && !mt_word_at(&bytes[last], word_bytes))
            continue;
        for (size_t at = offset + 1; at <= last; at++) {
            uintptr_t packed = mt_word_at(&bytes[at], word_bytes);
            if (packed - lowest < span && packed % MIN_ALIGNMENT == 0 &&
                !add_packed(piece, packed, offset))
                return false;
        }
    }
    return true;
}

static bool add_piece(const Piece *piece)
{
    MtGraph *graph = piece->graph;
    if (!graph->live->regions.count)
        return true;
    if (graph->word_bytes != sizeof(uint32_t))
        return add_words(piece, sizeof(uintptr_t));
    if (piece->source != MT_NO_SOURCE)
        graph->noise_words.items[piece->source] +=
            mt_noise_count(&graph->noise_map, piece->bytes, piece->size / sizeof(uint32_t));
    return add_words(piece, sizeof(uint32_t));
}

bool mt_words_add_from_block(MtGraph *graph, const uint8_t *bytes, size_t size, uint32_t site)
{
    return add_piece(&(Piece){ graph, bytes, size, site, false, MT_ROOT_PRIVATE });
}

bool mt_words_add_from_root(MtGraph *graph, const uint8_t *bytes, size_t size, MtRootKind kind,
                            uint32_t source)
{
    return add_piece(&(Piece){ graph, bytes, size, source, true, kind });
}
