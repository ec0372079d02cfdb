#include "viewer/analysis/query/site-filter.h"

#include "viewer/analysis/frames/frame-names.h"

static gboolean takes_thread(const MvQuery *query, const MvThread *thread)
{
    guint64 tid;
    if (!query->thread)
        return TRUE;
    if (g_ascii_string_to_unsigned(query->thread, 10, 1, G_MAXUINT64, &tid, NULL))
        return tid == thread->tid;
    return mv_name_matches(query->thread, thread->name);
}

gboolean mv_site_filter_takes_any_thread(const MvQuery *query, const MvProcess *process)
{
    for (guint id = 0; query->thread && id < process->threads->len; id++) {
        if (takes_thread(query, &g_array_index(process->threads, MvThread, id)))
            return TRUE;
    }
    return !query->thread;
}

guint8 *mv_site_filter_choose(const MvQuery *query, MvFrameFilter *frame_filter,
                              const MvProcess *process, const MvSite *sites, guint count,
                              gsize stride)
{
    if (!query->thread && !query->focus)
        return NULL;
    guint thread_count = process->threads->len;
    g_autofree guint8 *threads = g_new(guint8, thread_count + 1);
    for (guint id = 0; id < thread_count; id++)
        threads[id] = takes_thread(query, &g_array_index(process->threads, MvThread, id));
    threads[thread_count] = !query->thread;

    guint8 *chosen = g_new0(guint8, count + 1);
    for (guint id = 0; id < count; id++) {
        const MvSite *site = (const MvSite *)((const char *)sites + id * stride);
        chosen[id] = threads[MIN(site->thread, thread_count)] &&
                     (!frame_filter || mv_frame_filter_is_focused(frame_filter, site->node));
    }
    return chosen;
}

guint8 *mv_site_filter_choose_sites(const MvQuery *query, MvFrameFilter *frame_filter,
                                    const MvProcess *process)
{
    return mv_site_filter_choose(query, frame_filter, process, process->sites,
                                 process->ledger.site_count, sizeof(MvSite));
}
