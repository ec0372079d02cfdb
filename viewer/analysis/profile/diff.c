#include "viewer/analysis/profile/diff.h"

#include "viewer/base/order.h"

static int compare_sizes(gconstpointer a, gconstpointer b)
{
    return mv_descending(mv_change_size(((const MvChange *)a)->values),
                         mv_change_size(((const MvChange *)b)->values));
}

GArray *mv_diff(const MvProfile *profile)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(MvChange));
    for (guint32 id = 1; id < profile->call_count; id++) {
        const MvCall *call = &profile->calls[id];
        MvChange change = {
            .values = { [MV_BEFORE] = mv_profile_self(profile, id, MV_COLUMN_BASELINE),
                        [MV_AFTER] = mv_profile_self(profile, id, MV_COLUMN_VALUE) },
            .frame_filter = mv_profile_owner(profile, call)->frame_filter,
            .node = call->node,
        };
        if (mv_change_size(change.values))
            g_array_append_val(changes, change);
    }
    g_array_sort(changes, compare_sizes);
    return changes;
}
