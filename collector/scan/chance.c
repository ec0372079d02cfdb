#include "collector/scan/chance.h"

/* Headers, members and padding for alignment put a pointer at one of about this many offsets. */
enum { LIKELY_OFFSETS = 64, MAX_PADDING_BYTES = 4096 };
enum { MAX_GROUPS = 1 << 14, MAX_SUSPECTS = 1 << 15, KEPT_FREE_BYTES = 96 << 10 };
enum { HITS_BEYOND_DOUBT = 8, MAX_HEARD_BLOCKS = 4096 };

/* Odds below one in SELDOM are not chance. */
enum { SELDOM = 100, ADDRESS_BITS = 32 };

/* mantissa * 2^exponent, with the mantissa's top bit set. The collector uses no floating point,
 * since it must run on a router that has no FPU and no emulator of one. */
typedef struct {
    uint32_t mantissa;
    int64_t exponent;
} Scaled;

void mt_chance_start(MtChance *chance, const MtLayout *layout, uint32_t site_count)
{
    for (uint32_t i = 0; i < layout->areas.count; i++)
        mt_noise_map_add(&chance->noise_map, layout->areas.items[i].start,
                         layout->areas.items[i].end);
    if (!mt_array_reserve(&chance->sources, site_count))
        return;
    chance->sources.count = chance->site_count = site_count;
    chance->stage = MT_CHANCE_HOLDING;
}

void mt_chance_clear(MtChance *chance)
{
    mt_array_clear(&chance->sources);
    mt_tally_clear(&chance->groups);
    mt_array_clear(&chance->suspects);
    chance->stage = MT_CHANCE_OFF;
}

uint32_t mt_chance_add_source(MtChance *chance)
{
    return chance->stage && mt_array_reserve(&chance->sources, chance->sources.count + 1)
               ? chance->sources.count++
               : MT_NO_SOURCE;
}

void mt_chance_count_noise(MtChance *chance, uint32_t source, const uint8_t *bytes, size_t size)
{
    enum { STRIDE_BYTES = 1024, SHARE = 8 };
    if (chance->stage == MT_CHANCE_JUDGED || source >= chance->sources.count)
        return;
    uint32_t *words = &chance->sources.items[source].noise_words;
    /* A part of a long stretch tells well enough. */
    for (; size >= SHARE * STRIDE_BYTES; size -= STRIDE_BYTES, bytes += STRIDE_BYTES)
        *words += SHARE * mt_noise_count(&chance->noise_map, bytes,
                                         STRIDE_BYTES / SHARE / sizeof(uint32_t));
    *words += mt_noise_count(&chance->noise_map, bytes, size / sizeof(uint32_t));
}

static uint32_t hash_offset(uint32_t site, uint64_t offset)
{
    return mt_index_mix(site, (uint32_t)offset) % MT_USUAL_OFFSET_BITS;
}

static void note_usual(MtChance *chance, uint32_t site, uint64_t offset)
{
    uint32_t bit = hash_offset(site, offset);
    chance->usual_offsets[bit / 32] |= 1U << bit % 32;
}

void mt_chance_note_offset(MtChance *chance, const MtBlock *block, uintptr_t word)
{
    note_usual(chance, mt_birth_site(block->birth), word - block->address);
}

/* How many offsets chance had to choose from, for a hit as striking as this one. */
static uint64_t count_choices(const MtBlock *block, uintptr_t word)
{
    uintptr_t offset = word - block->address;
    bool is_aligned = offset <= MAX_PADDING_BYTES && word % LIKELY_OFFSETS == 0;
    bool is_likely = offset <= LIKELY_OFFSETS || offset == block->size || is_aligned;
    if (!offset)
        return 1;
    return is_likely && block->size > LIKELY_OFFSETS ? LIKELY_OFFSETS : block->size;
}

/* A group's `blocks` are its hits, its `bytes` its choices, and its address the latest hit. */
static MtTallyRow group_of(const MtSuspect *suspect, const MtBlock *block)
{
    return (MtTallyRow){ .site = mt_birth_site(block->birth),
                         .kind = suspect->source,
                         .detail = suspect->word - block->address,
                         .bytes = count_choices(block, suspect->word) };
}

/* `value` is not 0. */
static Scaled scale(uint64_t value, int64_t exponent)
{
    int zeros = __builtin_clzll(value);
    return (Scaled){ (uint32_t)(value << zeros >> 32), exponent + 32 - zeros };
}

/* The odds of so many hits are at most expected^hits / hits!, for each choice. */
static bool is_beyond_chance(const MtChance *chance, const MtTallyRow *group)
{
    uint64_t pairs = (uint64_t)chance->sources.items[group->kind].noise_words *
                     chance->sources.items[group->site].unreached_blocks;
    uint32_t hits = (uint32_t)group->blocks;
    uint64_t choices = (uint32_t)group->bytes;
    if (!hits || !pairs || !choices || hits > (pairs / 64 * 6 >> (ADDRESS_BITS - 6)) + 64)
        return hits;
    const Scaled expected = scale(pairs, -ADDRESS_BITS);
    Scaled odds = scale(choices * SELDOM, 0);
    for (uint32_t i = 1; i <= hits; i++)
        odds = scale((uint64_t)odds.mantissa * expected.mantissa / i,
                     odds.exponent + expected.exponent);
    return odds.exponent <= -32;
}

/* Nearly all chance hits lie amid noise, and must not crowd out the others. */
static bool has_room(uint32_t count, uint32_t most, const MtSuspect *suspect)
{
    size_t kept_bytes = (size_t)KEPT_FREE_BYTES << suspect->is_amid_noise;
    return count < (suspect->is_amid_noise ? most / 4 * 3 : most) &&
           mt_budget_used() + kept_bytes < mt_budget_limit();
}

/* Returns the hits of its group. */
static uint64_t count_hit(MtChance *chance, MtSuspect *suspect, const MtBlock *block)
{
    const MtTallyRow key = group_of(suspect, block);
    MtTallyRow *group = mt_tally_find(&chance->groups, &key);
    if (!group && has_room(chance->groups.rows.count, MAX_GROUPS, suspect) &&
        mt_tally_add(&chance->groups, &key))
        group = mt_tally_find(&chance->groups, &key);
    if (!group) {
        chance->has_overflowed |= !suspect->is_amid_noise;
        return 0;
    }
    /* Copies of the same random data hit the same block. */
    suspect->is_counted = group->first_address != block->address;
    group->first_address = block->address;
    return group->blocks += suspect->is_counted;
}

static bool passes_verdict(const MtChance *chance, const MtSuspect *suspect, const MtBlock *block)
{
    const MtTallyRow key = group_of(suspect, block);
    const MtTallyRow *group = mt_tally_find(&chance->groups, &key);
    if (group && is_beyond_chance(chance, group))
        return true;
    /* The head of a list is a single pointer, but has the offset of all the others. */
    uint32_t bit = hash_offset(key.site, key.detail);
    return !suspect->is_amid_noise &&
           (chance->has_overflowed || (!group && chance->has_unheard_blocks) ||
            chance->usual_offsets[bit / 32] >> bit % 32 & 1);
}

bool mt_chance_believes(MtChance *chance, const MtSuspect *suspect, const MtBlock *block,
                        bool is_unreached)
{
    if (suspect->source >= chance->sources.count ||
        mt_birth_site(block->birth) >= chance->site_count)
        return !suspect->is_amid_noise;
    if (chance->stage == MT_CHANCE_JUDGED)
        return passes_verdict(chance, suspect, block);
    MtSuspect own = *suspect;
    uint64_t hits = is_unreached ? count_hit(chance, &own, block) : 0;
    if (chance->stage == MT_CHANCE_HEARING)
        return false;
    MtSuspect *kept = has_room(chance->suspects.count, MAX_SUSPECTS, suspect)
                          ? mt_array_push(&chance->suspects)
                          : NULL;
    if (kept)
        *kept = own;
    return !kept && (!suspect->is_amid_noise || hits >= HITS_BEYOND_DOUBT);
}

void mt_chance_discount(MtChance *chance, const MtSuspect *suspect, const MtBlock *block)
{
    const MtTallyRow key = group_of(suspect, block);
    MtTallyRow *group = suspect->is_counted ? mt_tally_find(&chance->groups, &key) : NULL;
    if (group && group->blocks)
        group->blocks--;
}

bool mt_chance_count_unreached(MtChance *chance, const MtBlock *block)
{
    uint32_t site = mt_birth_site(block->birth);
    bool is_heard = site >= chance->site_count ||
                    ++chance->sources.items[site].unreached_blocks <= MAX_HEARD_BLOCKS;
    chance->has_unheard_blocks |= !is_heard;
    return is_heard;
}

void mt_chance_judge(MtChance *chance)
{
    for (uint32_t i = 0; i < chance->groups.rows.count; i++) {
        const MtTallyRow *group = &chance->groups.rows.items[i];
        if (is_beyond_chance(chance, group))
            note_usual(chance, group->site, group->detail);
    }
    chance->stage = MT_CHANCE_JUDGED;
}
