/* Finds the mistakes in a query that a user typed. */
#include "viewer/analysis/holders/generations.h"
#include "viewer/analysis/query/run.h"
#include "viewer/analysis/query/site-filter.h"
#include "viewer/base/suggest.h"

#include <glib/gi18n.h>

static gboolean check_generation(const char *name, const MvCapture *capture, GError **error)
{
    g_autoptr(GArray) marks = mv_list_marks(capture);
    for (guint number = 0; marks->len && number <= marks->len; number++) {
        if (mv_generation_has_name(marks, number, name))
            return TRUE;
    }
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                ngettext("“%s” has no generation “%s”: it has %u mark",
                         "“%s” has no generation “%s”: it has %u marks", marks->len),
                capture->path, name, marks->len);
    return FALSE;
}

static gboolean check_event(const char *name, const MvCapture *capture, GError **error)
{
    if (mv_find_event_name(capture->perf, name))
        return TRUE;
    g_autoptr(GString) known = g_string_new(NULL);
    for (MvMetric metric = 0; metric < MV_METRIC_EVENT; metric++)
        g_string_append_printf(known, "%s%s", metric ? ", " : "", mv_metric_name(metric));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint id = 0; id < capture->perf->events->len; id++) {
        const MvPerfEvent *event = capture->perf->events->pdata[id];
        if (event && mv_perf_has_samples(&event->info) &&
            mv_metric_parse(event->info.name) == MV_METRIC_EVENT &&
            g_hash_table_add(seen, (char *)event->info.name))
            g_string_append_printf(known, ", %s", event->info.name);
    }
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                _("Unknown metric “%s”; the metrics are %s"), name, known->str);
    mv_suggest(error, name, known->str);
    return FALSE;
}

static gboolean check_process(const MvQuery *query, const MvCapture *capture, GError **error)
{
    gboolean has_pid = !query->pid, has_thread = !query->thread;
    for (guint i = 0; i < capture->processes->len; i++) {
        if (!mv_query_selects(query, capture->processes->pdata[i]))
            continue;
        has_pid = TRUE;
        has_thread |= mv_site_filter_takes_any_thread(query, capture->processes->pdata[i]);
    }
    if (!has_pid) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _("“%s” has no process with pid %lu"),
                    capture->path, (gulong)query->pid);
    } else if (!has_thread) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                    _("“%s” has no thread “%s”; report --json lists its threads"), capture->path,
                    query->thread);
    }
    return has_pid && has_thread;
}

static gboolean check_programs(char **patterns, const MvCapture *capture, GError **error)
{
    for (; patterns && *patterns; patterns++) {
        gboolean is_found = FALSE;
        for (guint i = 0; i < capture->processes->len && !is_found; i++) {
            const MvProcess *process = capture->processes->pdata[i];
            is_found = process->info.name && mv_program_matches(*patterns, &process->info);
        }
        if (!is_found) {
            g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                        _("“%s” has no program “%s”; report --json lists its processes"),
                        capture->path, *patterns);
            return FALSE;
        }
    }
    return TRUE;
}

gboolean mv_query_check(const MvQuery *query, const MvCapture *capture, GError **error)
{
    if (query->generation && !check_generation(query->generation, capture, error))
        return FALSE;
    if (query->event && !check_event(query->event, capture, error))
        return FALSE;
    if (query->from_tick > capture->last_tick) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                    _("The range is empty: --from is past the end of “%s”, at %.3f seconds"),
                    capture->path, (double)capture->last_tick / MT_TICKS_PER_SECOND);
        return FALSE;
    }
    return check_programs(query->only_programs, capture, error) &&
           check_programs(query->except_programs, capture, error) &&
           check_process(query, capture, error);
}
