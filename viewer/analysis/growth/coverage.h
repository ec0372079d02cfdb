/* Which series of a history has each site's changes. */
#pragma once

#include "viewer/capture/nodes.h"
#include "viewer/capture/process.h"

/* For each of the process's sites, the most specific series that covers it, or NULL. Free the
 * array. The process has findings. */
const MvSiteSeries **mv_find_coverage(const MvProcess *process, const MvNodes *nodes);

/* How much a site counts within a group's series: what it holds, or held before it ended. */
static inline double mv_site_weight(const MvProcess *process, guint32 site)
{
    const MvAccount *account = &process->ledger.accounts[site];
    gint64 bytes = (gint64)account->counters[MV_COUNTER_LIVE_BYTES];
    if (process->info.end != MT_END_RUNNING)
        bytes = MAX(bytes, (gint64)mv_ledger_peak_share(&process->ledger, account));
    return (double)MAX(bytes, 0);
}

/* About how much the sites with a flag in `chosen` held in each interval of the history, as
 * guint64. A series counts by the part of its sites that is chosen. */
GArray *mv_estimate_chosen_bytes(const MvProcess *process, const MvNodes *nodes,
                                 const guint8 *chosen);

/* About how much each site held in the interval that has `tick`. Free the array. */
guint64 *mv_estimate_site_bytes(const MvProcess *process, const MvNodes *nodes, guint64 tick);
