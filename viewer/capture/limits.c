#include "viewer/capture/limits.h"

enum { MAX_READINGS = 1 << 14 };

/* Drops every other moment, but not the last. */
static void thin(GArray *limits)
{
    MvLimit *all = (MvLimit *)limits->data;
    guint64 last_tick = all[limits->len - 1].tick, tick = all[0].tick;
    guint kept = 0;
    for (guint i = 0, moment = 0; i < limits->len; i++) {
        moment += all[i].tick != tick;
        tick = all[i].tick;
        if (moment % 2 == 0 || tick == last_tick)
            all[kept++] = all[i];
    }
    g_array_set_size(limits, kept);
}

void mv_limits_add(GArray *limits, const MvLimit *limit)
{
    for (guint i = limits->len, same_tick = 0; i--;) {
        MvLimit *known = &g_array_index(limits, MvLimit, i);
        if (known->tick < limit->tick)
            break;
        if (known->tick == limit->tick && known->kind == limit->kind &&
            known->group == limit->group) {
            *known = *limit;
            return;
        }
        if (known->tick > limit->tick || ++same_tick == MT_MAX_LIMITS)
            return;
    }
    if (limits->len == MAX_READINGS)
        thin(limits);
    g_array_append_vals(limits, limit, 1);
}

const MvLimit *mv_limits_before(const GArray *limits, guint64 tick, guint *count)
{
    const MvLimit *all = (const MvLimit *)limits->data;
    guint end = limits->len;
    while (end && all[end - 1].tick >= tick && all[end - 1].tick > all[0].tick)
        end--;
    for (*count = 0; *count < end && all[end - 1 - *count].tick == all[end - 1].tick;)
        ++*count;
    return end ? &all[end - *count] : NULL;
}
