#include "collector/snapshots/shortage.h"

enum { SMALL_BYTES = 128 << 20, MIN_LOW_BYTES = 256 << 10, NOTABLE_SHARE = 64 };

bool mt_shortage_has_deepened(const MtLimit *limit, uint64_t *low_bytes)
{
    /* Some MiB of what the kernel calls available can never be had, which on a small device is
     * much. */
    uint64_t first_bytes = limit->most / (limit->most <= SMALL_BYTES ? 4 : 8);
    if (!*low_bytes || *low_bytes > first_bytes)
        *low_bytes = first_bytes;
    if (limit->room / 4 > *low_bytes)
        *low_bytes = limit->room / 2 < first_bytes ? limit->room / 2 : first_bytes;
    if (limit->room >= *low_bytes || *low_bytes < MIN_LOW_BYTES)
        return false;
    while (*low_bytes > limit->room && *low_bytes >= MIN_LOW_BYTES)
        *low_bytes /= 2;
    return true;
}

/* Over the later half of its life, which leaves out how it started. */
static uint64_t recent_gain_bytes(const MtProcess *process)
{
    const MtHistory *history = &process->history;
    if (!history->count)
        return 0;
    uint64_t middle_tick = process->start_tick + (mt_clock.tick - process->start_tick) / 2;
    const MtSample *now = &history->items[history->count - 1];
    const MtSample *then = history->items;
    while (then < now && then[1].tick <= middle_tick)
        then++;
    /* What the kernel charges is the truth, where it is known. */
    int64_t gain = then->charged_kib && now->charged_kib
                       ? ((int64_t)now->charged_kib - then->charged_kib) * 1024
                       : (int64_t)(now->heap_bytes + now->mapped_bytes - then->heap_bytes -
                                   then->mapped_bytes);
    return gain > 0 ? (uint64_t)gain : 0;
}

static bool is_under(const MtProcess *process, const MtLimit *limit)
{
    for (uint32_t i = 0; i < process->limits.count; i++) {
        if (mt_limit_is_same(&process->limits.items[i], limit))
            return true;
    }
    return limit->kind == MT_LIMIT_RAM;
}

MtProcess *mt_shortage_find_grower(const MtModel *model, const MtLimit *limit)
{
    MtProcess *grower = NULL;
    uint64_t most_bytes = limit->most / NOTABLE_SHARE;
    MT_FOR_EACH_RUNNING (process, model) {
        uint64_t bytes = !process->end && is_under(process, limit) ? recent_gain_bytes(process) : 0;
        if (bytes > most_bytes) {
            most_bytes = bytes;
            grower = process;
        }
    }
    return grower;
}
