#include "collector/snapshots/shortage.h"

enum { SMALL_BYTES = 128 << 20, MIN_LOW_BYTES = 512 << 10, NOTABLE_SHARE = 64 };

bool mt_shortage_has_deepened(const MtLimit *limit, uint64_t *low_bytes)
{
    /* A small device needs more of its memory to take a scan and a snapshot. */
    uint64_t first_bytes = limit->most / (limit->most <= SMALL_BYTES ? 4 : 8);
    /* Many devices are always that full. */
    if (!*low_bytes && limit->room < first_bytes)
        *low_bytes = limit->room / 4 * 3 + 1;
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
        uint64_t bytes =
            !process->end && is_under(process, limit) ? mt_process_recent_gain_bytes(process) : 0;
        if (bytes > most_bytes) {
            most_bytes = bytes;
            grower = process;
        }
    }
    return grower;
}
