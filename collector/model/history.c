#include "collector/model/history.h"

/* Samples may be a sixteenth of their age apart, but there are this many across the whole run. */
enum { AGE_DIVISOR = 16, MIN_ACROSS_RUN = 256 };

static void thin(MtHistory *history, unsigned coarseness)
{
    MtSample *samples = history->items;
    uint64_t now = samples[history->count - 1].tick;
    uint64_t widest = (now - samples[0].tick) / MIN_ACROSS_RUN + 1;
    uint32_t kept = 1;
    for (uint32_t i = 1; i + 1 < history->count; i++) {
        MtSample *next = &samples[i + 1];
        uint64_t by_age = (now - next->tick) / AGE_DIVISOR + 1;
        if (next->tick - samples[kept - 1].tick > (by_age < widest ? by_age : widest) * coarseness)
            samples[kept++] = samples[i];
        else if (next->heap_max_bytes < samples[i].heap_max_bytes)
            next->heap_max_bytes = samples[i].heap_max_bytes;
    }
    samples[kept++] = samples[history->count - 1];
    history->count = kept;
}

bool mt_history_add(MtHistory *history, const MtSample *sample)
{
    const MtSample *last = history->count ? &history->items[history->count - 1] : NULL;
    if (last && last->heap_bytes == sample->heap_bytes &&
        sample->heap_max_bytes == sample->heap_bytes &&
        last->mapped_bytes == sample->mapped_bytes && last->rss_bytes == sample->rss_bytes &&
        last->charged_kib == sample->charged_kib && last->descriptors == sample->descriptors &&
        last->threads == sample->threads)
        return false;
    /* Readers ignore a sample that is no later than the one before. */
    uint64_t tick = last && last->tick >= sample->tick ? last->tick + 1 : sample->tick;

    if (last && history->count == MT_MAX_SAMPLES) {
        for (unsigned coarseness = 1; history->count > MT_MAX_SAMPLES / 4 * 3; coarseness *= 2)
            thin(history, coarseness);
    }
    MtSample *added = mt_array_push(history);
    if (added) {
        *added = *sample;
        added->tick = tick;
    }
    return added;
}
