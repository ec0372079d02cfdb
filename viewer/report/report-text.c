#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/describe/thresholds.h"
#include "viewer/base/text.h"
#include "viewer/report/device.h"
#include "viewer/report/events.h"
#include "viewer/report/findings-text.h"
#include "viewer/report/histograms.h"
#include "viewer/report/report-stacks.h"
#include "viewer/report/table.h"

#include <glib/gi18n.h>

enum { TABLE_STACKS = 5, MAX_MISSING_SCANS = 3 };

/* Takes `lines`. */
static void write_warnings(GPtrArray *lines, FILE *out)
{
    for (guint i = 0; i < lines->len; i++) {
        fputs(i ? "" : "\n", out);
        fprintf(out, _("Warning: %s\n"), (const char *)lines->pdata[i]);
    }
    g_ptr_array_unref(lines);
}

static guint64 sum_grown_bytes(const MvResult *result)
{
    guint64 bytes = 0;
    for (guint i = 0; i < result->processes->len; i++) {
        const GArray *list = g_array_index(result->processes, MvProcessResult, i).growth.list;
        for (guint j = 0; j < list->len; j++)
            bytes += g_array_index(list, MvGrower, j).bytes;
    }
    return bytes;
}

static gboolean has_growing_counts(const MvResult *result)
{
    for (guint i = 0; i < result->processes->len; i++) {
        if (g_array_index(result->processes, MvProcessResult, i).growth.counts->len)
            return TRUE;
    }
    return FALSE;
}

/* What explains the most comes first. A snapshot is read to learn what used up the memory. */
static MvMetric choose_lead(const MvResult *result)
{
    const guint64 *metrics = result->figures.metrics;
    guint64 grown = sum_grown_bytes(result), leaked = metrics[MV_METRIC_LEAKED];
    /* A leak that grows is in both, and its scan says more. */
    if (grown)
        return grown / 2 >= leaked || (result->device.snapshot_reason && grown >= leaked)
                   ? MV_METRIC_GROWTH
                   : MV_METRIC_LEAKED;
    if (!result->device.snapshot_reason)
        return has_growing_counts(result) && !leaked ? MV_METRIC_GROWTH : MV_METRIC_LEAKED;
    return leaked < metrics[MV_METRIC_LIVE] / 4 ? MV_METRIC_LIVE : MV_METRIC_LEAKED;
}

static gboolean has_heap(const MvResult *result)
{
    for (guint i = 0; i < result->processes->len; i++) {
        if (!g_array_index(result->processes, MvProcessResult, i).info.lacks_shim)
            return TRUE;
    }
    return FALSE;
}

static void write_missing_scans(const MvResult *result, FILE *out)
{
    guint count = 0;
    gboolean is_first = TRUE;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        g_autofree char *line = mv_describe_missing_scan(result, process);
        /* A sum of merged processes has its own count, so it is always named. */
        if (!line || (!process->info.folded && ++count > MAX_MISSING_SCANS))
            continue;
        fputs(is_first ? "\n" : "", out);
        is_first = FALSE;
        fprintf(out, _("Leaks unknown: %s.\n"), line);
    }
    if (count > MAX_MISSING_SCANS) {
        count -= MAX_MISSING_SCANS;
        fprintf(out,
                ngettext("The leaks of %u more process are unknown.\n",
                         "The leaks of %u more processes are unknown.\n", count),
                count);
    }
}

static void write_findings(const MvResult *result, MvMetric lead, FILE *out)
{
    if (lead == MV_METRIC_GROWTH)
        mv_write_growth(result, out);
    write_missing_scans(result, out);
    mv_write_leaks(result, out);
    if (lead != MV_METRIC_GROWTH)
        mv_write_growth(result, out);
}

static void write_everything(const MvWriteOptions *what, FILE *out)
{
    MvResult *result = what->result;
    MvMetric lead = choose_lead(result);
    if (lead == MV_METRIC_LIVE)
        mv_write_heaviest_stacks(result, MV_METRIC_LIVE, 5, out);
    if (has_heap(result) && !mv_query_filters_blocks(&result->query))
        write_findings(result, lead, out);
    mv_write_device_growth(result, out);
    mv_write_suppressed(result, out);
    mv_write_processes(result, out);
    if (lead != MV_METRIC_LIVE)
        mv_write_heaviest_stacks(result, MV_METRIC_LIVE, 5, out);
    mv_write_heaviest_stacks(result, MV_METRIC_PEAK, 5, out);
    mv_write_heaviest_stacks(result, MV_METRIC_ALLOCATIONS, 3, out);
    mv_write_heaviest_stacks(result, MV_METRIC_TEMPORARY, 3, out);
    mv_write_heaviest_stacks(result, MV_METRIC_MAPPED, 3, out);
    mv_write_heaviest_stacks(result, MV_METRIC_POOL, 5, out);
    if (result->figures.metrics[MV_METRIC_CPU]) {
        g_autoptr(MvProfile) profile = mv_profile_new(result, MV_METRIC_CPU, NULL, MV_BY_FUNCTION);
        mv_write_total(result, MV_METRIC_CPU, out);
        mv_write_table(profile, MV_BY_FUNCTION, what->limit, out);
    }
    if (result->events->len) {
        fprintf(out, "\n%s\n", _("Events"));
        mv_write_events(result, what->limit, out);
    }
}

static void write_metric(const MvWriteOptions *what, FILE *out)
{
    MvResult *result = what->result;
    mv_write_total(result, what->metric, out);
    if (mv_describe_missing_metric(result, what->metric))
        return;
    if (what->baseline) {
        g_autofree char *meaning = mv_describe_total(what->baseline, what->metric);
        fprintf(out, _("Baseline: %s\n"), meaning);
    }
    g_autoptr(MvProfile) profile =
        mv_profile_new(result, what->metric, what->baseline, what->grouping);
    mv_write_table(profile, what->grouping, what->limit, out);
    if (what->metric == MV_METRIC_EVENT)
        mv_write_keys(result->event, what->limit, out);
    if (!what->baseline && profile->total[MV_COLUMN_VALUE]) {
        fprintf(out, "\n%s\n", _("The heaviest stacks"));
        mv_write_ranked_stacks(result, what->metric, TABLE_STACKS, out);
    }
}

static void write_generation(const MvResult *result, FILE *out)
{
    const guint64 *metrics = result->figures.metrics;
    if (!metrics[MV_METRIC_LIVE] && !metrics[MV_METRIC_MAPPED])
        fprintf(out, "\n%s\n", _("Nothing from this generation is still held."));
    mv_write_heaviest_stacks(result, MV_METRIC_LIVE, 20, out);
    mv_write_heaviest_stacks(result, MV_METRIC_MAPPED, 5, out);
}

static void write_heading(const MvWriteOptions *what, FILE *out)
{
    const MvResult *result = what->result;
    g_autofree char *range = mv_describe_range(result);
    g_autofree char *host = mv_make_printable(result->device.host);
    g_autofree char *filters = mv_describe_filters(&result->query);
    gboolean is_instant = result->query.is_instant && !result->is_widened;
    if (what->has_table && mv_metric_is_sampled(what->metric) && *host)
        fprintf(out, _("Samples on %s, from %s\n"), host, range);
    else if (*host)
        fprintf(out, is_instant ? _("Memory on %s, at %s\n") : _("Memory on %s, from %s\n"), host,
                range);
    else
        fprintf(out, is_instant ? _("Memory at %s\n") : _("Memory from %s\n"), range);
    mv_write_circumstances(result, out);
    if (filters)
        fprintf(out, _("Only %s\n"), filters);
    write_warnings(mv_describe_problems(result, FALSE), out);
    if (!result->processes->len) {
        gboolean may_be_static = !result->capture->processes->len && result->is_complete &&
                                 !result->device_growth.is_known && !result->device.snapshot_reason;
        fprintf(out, "\n%s\n",
                may_be_static ? mv_describe_no_process()
                              : _("No process was traced in this time."));
    }
}

void mv_write_text_report(const MvWriteOptions *what, FILE *out)
{
    const MvResult *result = what->result;
    write_heading(what, out);
    if (what->has_table)
        write_metric(what, out);
    else if (result->query.generation)
        write_generation(result, out);
    else if (!result->query.wants_histograms)
        write_everything(what, out);
    if (result->query.wants_histograms)
        mv_write_histograms(result, out);
    write_warnings(mv_resolver_list_warnings(result->query.resolver), out);
}
