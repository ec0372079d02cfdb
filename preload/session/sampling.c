#include "preload/session/sampling.h"

#include "preload/base/arena.h"
#include "preload/base/pid.h"
#include "preload/base/settings.h"

/* The addresses of sampled blocks are kept in slots, and a filter entry counts those that hash to
 * it. If a block finds no free slot, its entry is marked as overflowed for good. The collector then
 * gets frees of blocks that it does not know, and ignores them. */
enum { ENTRIES_PER_BUCKET = 4, SLOTS_PER_BUCKET = 8, OVERFLOWED = 0x80 };
enum { FRACTION_BITS = 24 };

typedef struct {
    _Atomic uintptr_t slots[SLOTS_PER_BUCKET];
} Bucket;

_Atomic uint8_t *mt_sampling_filter;
static Bucket *buckets;
static _Atomic uint32_t seed;

bool mt_sampling_start(void)
{
    seed = (uint32_t)mt_pid_recorded() * 0x9e3779b1U + (uint32_t)((uintptr_t)&seed >> 12);
    buckets = mt_arena_take(MT_FILTER_ENTRIES / ENTRIES_PER_BUCKET * sizeof *buckets);
    mt_sampling_filter = buckets ? mt_arena_take(MT_FILTER_ENTRIES) : NULL;
    return mt_sampling_filter;
}

/* -log2(number / 2^32), by squaring, since libm is not libc. `number` is not 0. */
static uint32_t negative_log2(uint32_t number)
{
    unsigned zeros = (unsigned)__builtin_clz(number);
    uint32_t mantissa = number << zeros;
    uint32_t fraction = 0;
    for (unsigned bit = 0; bit < FRACTION_BITS; bit++) {
        uint64_t square = (uint64_t)mantissa * mantissa;
        fraction = fraction << 1 | (uint32_t)(square >> 63);
        mantissa = (uint32_t)(square >> 63 ? square >> 32 : square >> 31);
    }
    return ((zeros + 1) << FRACTION_BITS) - fraction;
}

static size_t draw_gap(void)
{
    const uint32_t ln2 = 2977044472U; /* Times 2^32. */
    uint32_t number = mt_local.random += 0x9e3779b9U;
    number = (number ^ number >> 16) * 0x85ebca6bU;
    number = (number ^ number >> 13) * 0xc2b2ae35U;
    uint32_t gaps = (uint32_t)((uint64_t)negative_log2((number ^ number >> 16) | 1) * ln2 >> 32);
    uint64_t bytes = (uint64_t)gaps * mt_settings.sample_bytes >> FRACTION_BITS;
    return bytes < SIZE_MAX ? (size_t)bytes : SIZE_MAX;
}

bool mt_sampling_draw(size_t size)
{
    if (!mt_local.has_drawn) {
        mt_local.has_drawn = true;
        mt_local.random = atomic_fetch_add(&seed, 0x632be5abU);
        mt_local.bytes_to_sample = draw_gap();
        if (mt_sampling_skips(size))
            return false;
    }
    mt_local.bytes_to_sample = mt_local.drawn_bytes = draw_gap();
    return true;
}

static bool replace_slot(size_t entry, uintptr_t old, uintptr_t new)
{
    _Atomic uintptr_t *slots = buckets[entry / ENTRIES_PER_BUCKET].slots;
    for (unsigned i = 0; i < SLOTS_PER_BUCKET; i++) {
        uintptr_t seen = atomic_load_explicit(&slots[i], memory_order_relaxed);
        if (seen == old && atomic_compare_exchange_strong(&slots[i], &seen, new))
            return true;
    }
    return false;
}

void mt_sampling_remember(const void *block)
{
    size_t entry = mt_sampling_entry(block);
    if (replace_slot(entry, 0, (uintptr_t)block))
        mt_sampling_filter[entry]++;
    else
        mt_sampling_filter[entry] |= OVERFLOWED;
}

bool mt_sampling_forget(const void *block)
{
    size_t entry = mt_sampling_entry(block);
    if (!replace_slot(entry, (uintptr_t)block, 0))
        return mt_sampling_filter[entry] & OVERFLOWED;
    mt_sampling_filter[entry]--;
    return true;
}
