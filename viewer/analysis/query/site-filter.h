/* Chooses the sites that pass a query's filters for thread and focus. */
#pragma once

#include "viewer/analysis/query/query.h"

gboolean mv_site_filter_takes_any_thread(const MvQuery *query, const MvProcess *process);

/* Returns a flag for each of `count` sites, which are `stride` bytes apart. Free it. Returns NULL
 * if the query takes all sites. `frame_filter` may be NULL. */
guint8 *mv_site_filter_choose(const MvQuery *query, MvFrameFilter *frame_filter,
                              const MvProcess *process, const MvSite *sites, guint count,
                              gsize stride);

/* The same for the process's allocation sites. */
guint8 *mv_site_filter_choose_sites(const MvQuery *query, MvFrameFilter *frame_filter,
                                    const MvProcess *process);

/* Whether the event is of a heap block that passes the query's sizes and lifetimes. */
static inline gboolean mv_query_takes_block(const MvQuery *query, const MvEvent *event)
{
    gboolean has_lifetime = mv_event_has_age(event) && mv_bounds_have(query->lifetimes, event->age);
    return mv_bounds_have(query->sizes, event->size) &&
           (has_lifetime ||
            (event->type == MT_EVENT_ALLOCATE && !mv_bounds_are_set(query->lifetimes)));
}
