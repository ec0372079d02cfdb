#include "collector/scan/words.h"

enum { TAG_BITS = 16, MIN_ALIGNMENT = 4, SETTLED_BITS = 4, ZERO_RUN_BYTES = 8 * sizeof(size_t) };
enum { LIKELY_MEMBER_BYTES = 256 };

typedef struct {
    MtGraph *graph;
    const uint8_t *bytes;
    uintptr_t address;
    size_t size;
    uint32_t source;
    bool is_root;
    MtRootKind kind;
} Piece;

/* glibc points to a free chunk two words before its bytes, and lends the first of those words to
 * the block before it. */
static bool may_be_next_chunk(const MtGraph *graph, const MtBlock *block, uintptr_t word)
{
    return word != block->address && word % (2 * graph->word_bytes) == 0 &&
           block->address + block->size - word <= graph->word_bytes;
}

/* Allocators and loops leave the address of a block's end behind them. */
static bool is_leftover(const Piece *piece, const MtBlock *block, uintptr_t word)
{
    bool is_end = word == mt_block_end(block);
    if (piece->kind == MT_ROOT_ALLOCATOR_TRACES)
        return is_end || may_be_next_chunk(piece->graph, block, word);
    return is_end && piece->kind == MT_ROOT_STACK;
}

static MtSetting find_setting(const Piece *piece, size_t offset)
{
    if (piece->graph->word_bytes != sizeof(uint32_t) || piece->source == MT_NO_SOURCE)
        return MT_SETTING_PLAIN;
    MtSetting setting = mt_noise_setting(&piece->graph->chance.noise_map, piece->bytes,
                                         piece->size / sizeof(uint32_t), offset / sizeof(uint32_t));
    /* Most of the evidence for a pointer there would be in other blocks that are not known. */
    return setting == MT_SETTING_NEAR_NOISE && piece->kind == MT_ROOT_UNKNOWN_HEAP
               ? MT_SETTING_PLAIN
               : setting;
}

/* On 32 bits, some constant always points into a large heap. */
static MtDoubt doubt_root(const Piece *piece, const MtEntry *entry, uintptr_t word)
{
    uintptr_t offset = word - entry->block.address;
    if (word % MIN_ALIGNMENT || offset > LIKELY_MEMBER_BYTES)
        return MT_DOUBT_MUCH;
    return piece->kind == MT_ROOT_ALLOCATOR_TRACES ||
                   (offset && piece->graph->word_bytes == sizeof(uint32_t))
               ? MT_DOUBT_SOME
               : MT_DOUBT_NONE;
}

/* `address` is where the pointer lies, or 0. */
static void add_label(const Piece *piece, const MtEntry *entry, uintptr_t word, bool is_suspect,
                      uintptr_t address)
{
    MtLabeller *labeller = &piece->graph->labeller;
    const MtHolder *holder = &labeller->holder;
    bool is_stale;
    if (piece->is_root)
        is_stale =
            mt_labeller_add_from_root(labeller, entry, address, doubt_root(piece, entry, word));
    else if (is_suspect)
        is_stale = mt_labeller_add_doubtful(labeller, entry, holder->label);
    else
        is_stale = mt_labeller_add_from_block(
            labeller, entry, address ? address - holder->address + 1 : 0, word % MIN_ALIGNMENT);
    if (is_stale)
        mt_graph_note_stale(piece->graph, entry);
}

static void add_pointer(const Piece *piece, const MtEntry *entry, uintptr_t word, MtSetting setting,
                        uintptr_t address)
{
    MtGraph *graph = piece->graph;
    bool is_inside = word != entry->block.address;
    bool is_suspect =
        setting == MT_SETTING_AMID_NOISE || (setting == MT_SETTING_NEAR_NOISE && is_inside);
    if (is_suspect) {
        const MtSuspect suspect = { .word = (uint32_t)word,
                                    .source = piece->source,
                                    .is_amid_noise = setting == MT_SETTING_AMID_NOISE,
                                    .label = graph->labeller.holder.label };
        if (mt_entry_state(entry) == MT_REACHED || graph->spread.is_rereading ||
            !mt_chance_believes(&graph->chance, &suspect, &entry->block,
                                mt_entry_state(entry) == MT_UNREACHED))
            return;
    } else if (is_inside && graph->chance.stage && !piece->is_root) {
        mt_chance_note_offset(&graph->chance, &entry->block, word);
    }
    if (graph->labeller.is_on)
        add_label(piece, entry, word, is_suspect, address);
    if (graph->spread.cycles && entry->block.address != graph->reading)
        mt_cycles_add_pointer(graph->spread.cycles, piece->source, &entry->block,
                              graph->spread.open >> mt_entry_state(entry) & 1);
    mt_graph_reach(graph, entry, is_inside);
}

/* A packed pointer counts only if it is to a block's start. */
static bool find_target(const Piece *piece, uintptr_t word, bool is_packed, MtEntry *out)
{
    const MtBlocks *table = piece->graph->live->table;
    return is_packed ? mt_blocks_find(table, word, out)
                     : mt_blocks_find_touched(table, word, out) &&
                           !is_leftover(piece, &out->block, word) &&
                           (mt_entry_state(out) != MT_REACHED || word != out->block.address ||
                            piece->graph->labeller.is_on || piece->graph->spread.cycles);
}

/* Returns whether the same word again would add nothing. */
static __attribute__((noinline)) bool add_word(const Piece *piece, uintptr_t word, size_t offset,
                                               bool is_packed)
{
    MtPointerCopy *copy = &piece->graph->copy;
    bool is_copied = copy->stage == MT_COPY_FILLING;
    MtEntry entry;
    if (!is_copied && !find_target(piece, word, is_packed, &entry))
        return true;
    MtSetting setting = find_setting(piece, offset);
    /* Its own two halves look like noise. */
    if (is_packed && setting == MT_SETTING_NEAR_NOISE)
        setting = MT_SETTING_PLAIN;
    if (is_copied)
        mt_pointer_copy_add_word(copy, word, setting, is_packed);
    else
        add_pointer(piece, &entry, word + is_packed, setting, piece->address + offset);
    return piece->kind == MT_ROOT_UNKNOWN_HEAP && setting == MT_SETTING_PLAIN;
}

void mt_words_add_from_copy(MtGraph *graph, const MtBlock *block)
{
    const Piece piece = { .graph = graph, .source = mt_birth_site(block->birth) };
    for (uint32_t number = (uint32_t)mt_birth_tick(block->birth); number; number++) {
        const uintptr_t word = graph->copy.words.items[number];
        const MtWordFlags flags = graph->copy.flags.items[number];
        MtEntry entry;
        if (find_target(&piece, word, flags.is_packed, &entry))
            add_pointer(&piece, &entry, word + flags.is_packed, flags.setting, 0);
        if (flags.is_last)
            break;
    }
}

/* The word after the run must be zero too, since a packed pointer can start with zeros. */
static inline bool is_zero_run(const uint8_t *bytes)
{
    size_t all = 0;
    for (size_t offset = 0; offset <= ZERO_RUN_BYTES && !all; offset += sizeof all)
        memcpy(&all, &bytes[offset], sizeof all);
    return !all;
}

/* Words that would add nothing if they came again: aligned ones, and packed ones. A pattern that
 * fills memory can look like a pointer. */
typedef uint32_t Settled[2][1 << SETTLED_BITS];

static inline uint32_t *settled_place(Settled settled, uintptr_t word, bool is_packed)
{
    return &settled[is_packed][(uint32_t)word * 0x9e3779b1U >> (32 - SETTLED_BITS)];
}

static inline __attribute__((always_inline)) void add_narrow_word(const Piece *piece,
                                                                  const bool *is_touched,
                                                                  Settled settled,
                                                                  const uint8_t *at, bool is_packed)
{
    const uintptr_t word = mt_word_at(at, sizeof(uint32_t));
    if ((is_packed && word % MIN_ALIGNMENT) || !is_touched[word >> MT_ZONE_BITS] ||
        *settled_place(settled, word, is_packed) == word)
        return;
    size_t offset = (size_t)(at - piece->bytes) / sizeof(uint32_t) * sizeof(uint32_t);
    if (!mt_live_blocks_may_touch(piece->graph->live, word) ||
        add_word(piece, word, offset, is_packed))
        *settled_place(settled, word, is_packed) = (uint32_t)word;
}

static void add_narrow_words(const Piece *piece)
{
    const bool *is_touched = piece->graph->live->is_touched;
    Settled settled = { { 0 } };
    const uint8_t *at = piece->bytes;
    const uint8_t *end = at + piece->size;
    for (size_t left = piece->size / sizeof(uint32_t); left > 1; left--, at += sizeof(uint32_t)) {
        add_narrow_word(piece, is_touched, settled, at, false);
        add_narrow_word(piece, is_touched, settled, at + 1, true);
        add_narrow_word(piece, is_touched, settled, at + 2, true);
        add_narrow_word(piece, is_touched, settled, at + 3, true);
    }
    for (const uint8_t *last = at; (size_t)(end - at) >= sizeof(uint32_t); at++)
        add_narrow_word(piece, is_touched, settled, at, at != last);
}

static void add_wide_words(const Piece *piece)
{
    const unsigned word_bytes = sizeof(uintptr_t);
    const MtLiveBlocks *live = piece->graph->live;
    const uintptr_t lowest = live->lowest;
    const uintptr_t span = live->span;
    const uint8_t *bytes = piece->bytes;
    const size_t size = piece->size;
    for (size_t offset = 0; offset + word_bytes <= size; offset += word_bytes) {
        while (offset % ZERO_RUN_BYTES == 0 && size - offset >= 2 * ZERO_RUN_BYTES &&
               is_zero_run(&bytes[offset]))
            offset += ZERO_RUN_BYTES;
        uintptr_t word = mt_word_at(&bytes[offset], word_bytes);
        uintptr_t untagged = word & UINTPTR_MAX >> TAG_BITS;
        if (word - lowest <= span) {
            if (mt_live_blocks_may_touch(live, word))
                add_word(piece, word, offset, false);
        } else if (mt_live_blocks_may_touch(live, untagged)) {
            add_word(piece, untagged | 1, offset, false);
        }

        /* What starts later in this word ends in the next. */
        size_t rest = size - offset - word_bytes;
        size_t last = offset + (rest < word_bytes ? rest : word_bytes - 1);
        if (!word && !mt_word_at(&bytes[last], word_bytes))
            continue;
        for (size_t at = offset + 1; at <= last; at++) {
            uintptr_t packed = mt_word_at(&bytes[at], word_bytes);
            if (packed - lowest < span && packed % MIN_ALIGNMENT == 0 &&
                mt_live_blocks_may_touch(live, packed))
                add_word(piece, packed, offset, true);
        }
    }
}

static void add_piece(const Piece *piece)
{
    MtGraph *graph = piece->graph;
    if (sizeof(uintptr_t) > sizeof(uint32_t) && graph->word_bytes == sizeof(uintptr_t)) {
        add_wide_words(piece);
        return;
    }
    if (!graph->copy.is_repeat && !graph->spread.is_rereading)
        mt_chance_count_noise(&graph->chance, piece->source, piece->bytes, piece->size);
    add_narrow_words(piece);
}

void mt_words_add_from_block(MtGraph *graph, const uint8_t *bytes, uintptr_t address, size_t size,
                             uint32_t site)
{
    add_piece(&(Piece){ graph, bytes, address, size, site, false, MT_ROOT_PRIVATE });
}

void mt_words_add_from_root(MtGraph *graph, const uint8_t *bytes, uintptr_t address, size_t size,
                            MtRootKind kind, uint32_t source)
{
    add_piece(&(Piece){ graph, bytes, address, size, source, true, kind });
}
