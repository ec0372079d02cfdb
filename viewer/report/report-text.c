#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"
#include "viewer/report/device.h"
#include "viewer/report/events.h"
#include "viewer/report/findings-text.h"
#include "viewer/report/histograms.h"
#include "viewer/report/report-stacks.h"
#include "viewer/report/table.h"

#include "viewer/analysis/describe/caveats.h"
#include "viewer/report/answer-text.h"
#include <glib/gi18n.h>

enum { TABLE_STACKS = 5, MAIN_SYMBOL_WARNINGS = 2 };

/* Takes `lines`, and returns how many it wrote. */
static guint write_warnings(GPtrArray *lines, FILE *out)
{
    guint count = lines->len;
    for (guint i = 0; i < count; i++) {
        fputs(i ? "" : "\n", out);
        fprintf(out, _("Warning: %s\n"), (const char *)lines->pdata[i]);
    }
    g_ptr_array_unref(lines);
    return count ? count + 1 : 0;
}

static void write_sections(const MvWriteOptions *what, FILE *out)
{
    MvResult *result = what->result;
    if (mv_result_has_heap(result) && !mv_query_filters_blocks(&result->query)) {
        mv_write_leaks(result, out);
        mv_write_growth(result, out);
    }
    mv_write_device_growth(result, out);
    mv_write_suppressed(result, out);
    mv_write_processes(result, out);
    mv_write_heaviest_stacks(result, MV_METRIC_LIVE, 5, out);
    if (!mv_result_is_inspection(result))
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

static void write_inspected(const MvResult *result, const char *host, FILE *out)
{
    const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, 0);
    g_autofree char *name = mv_describe_process(&process->info);
    g_autofree char *heap =
        mv_format_blocks(process->figures.metrics[MV_METRIC_LIVE], process->figures.live_blocks);
    if (process->info.lacks_old_blocks)
        fprintf(out, _("Inspection of %s on %s\n"), name, host);
    else
        fprintf(out, _("Inspection of %s on %s: a heap of %s\n"), name, host, heap);
}

/* Takes `problems`, and returns how many lines it wrote. */
static guint write_heading(const MvWriteOptions *what, GPtrArray *problems, FILE *out)
{
    const MvResult *result = what->result;
    g_autofree char *range = mv_describe_range(result);
    g_autofree char *host = mv_make_printable(result->device.host);
    g_autofree char *filters = mv_describe_filters(&result->query);
    gboolean is_instant = result->query.is_instant && !result->is_widened;
    if (mv_result_is_inspection(result))
        write_inspected(result, host, out);
    else if (what->has_table && mv_metric_is_sampled(what->metric) && *host)
        fprintf(out, _("Samples on %s, from %s\n"), host, range);
    else if (*host)
        fprintf(out, is_instant ? _("Memory on %s, at %s\n") : _("Memory on %s, from %s\n"), host,
                range);
    else
        fprintf(out, is_instant ? _("Memory at %s\n") : _("Memory from %s\n"), range);
    guint lines = 1 + mv_write_circumstances(result, out) + (filters != NULL);
    if (filters)
        fprintf(out, _("Only %s\n"), filters);
    lines += write_warnings(problems, out);
    if (!result->processes->len) {
        gboolean may_be_static = !result->capture->processes->len && result->is_complete &&
                                 !result->device_growth.is_known && !result->device.snapshot_reason;
        fprintf(out, "\n%s\n",
                may_be_static ? mv_describe_no_process()
                              : _("No process was traced in this time."));
        lines += 2;
    }
    return lines;
}

static GPtrArray *list_symbol_warnings(const MvResult *result, guint *left_out)
{
    GPtrArray *warnings = mv_resolver_list_warnings(result->query.resolver);
    guint count = MIN(warnings->len, MAIN_SYMBOL_WARNINGS);
    *left_out += warnings->len - count;
    g_ptr_array_set_size(warnings, (gint)count);
    return warnings;
}

static void write_caveats(const GArray *caveats, FILE *out)
{
    for (guint i = 0; i < caveats->len; i++)
        fprintf(out, "%s%s\n", i ? "" : "\n", g_array_index(caveats, MvCaveat, i).text);
}

/* Returns how many lines it wrote. */
static guint write_forecast(const MvResult *result, FILE *out)
{
    g_autofree char *forecast = mv_describe_forecast(result);
    if (forecast)
        fprintf(out, "\n%s\n", forecast);
    return forecast ? 2 : 0;
}

static void write_short_report(const MvWriteOptions *what, FILE *out)
{
    enum { CLOSING_LINES = 2 };
    const MvResult *result = what->result;
    guint left_out;
    guint lines = write_heading(what, mv_describe_main_problems(result, &left_out), out);
    lines += write_forecast(result, out);
    g_autoptr(GPtrArray) findings = mv_list_findings(result);
    g_autoptr(MvAnswer) answer = mv_answer_new(findings, result);
    g_autoptr(GArray) caveats = mv_list_caveats(result, findings);
    GPtrArray *warnings = list_symbol_warnings(result, &left_out);
    lines +=
        caveats->len + (caveats->len > 0) + warnings->len + (warnings->len > 0) + CLOSING_LINES;
    mv_answer_write(answer, MV_ANSWER_LINES - MIN(lines, MV_ANSWER_LINES), out);
    write_caveats(caveats, out);
    write_warnings(warnings, out);
    if (left_out)
        fprintf(out,
                ngettext("\n--full adds %u more warning, whole stacks, totals and CPU time.\n",
                         "\n--full adds %u more warnings, whole stacks, totals and CPU time.\n",
                         left_out),
                left_out);
    else
        fprintf(out, "\n%s\n", _("--full adds whole stacks, totals and CPU time."));
}

void mv_write_text_findings(const MvResult *result, FILE *out)
{
    g_autoptr(GPtrArray) findings = mv_list_findings(result);
    g_autoptr(MvAnswer) answer = mv_answer_new(findings, result);
    g_autoptr(GArray) caveats = mv_list_caveats(result, findings);
    write_forecast(result, out);
    mv_answer_write(answer, G_MAXUINT, out);
    write_caveats(caveats, out);
}

void mv_write_text_report(const MvWriteOptions *what, FILE *out)
{
    const MvResult *result = what->result;
    const MvQuery *query = &result->query;
    /* Leaks and growth cannot be split by size or lifetime, so that would leave nothing. */
    if (!what->is_full && !what->has_table && !query->generation && !query->wants_histograms &&
        !mv_query_filters_blocks(query)) {
        write_short_report(what, out);
        return;
    }
    write_heading(what, mv_describe_problems(result, FALSE), out);
    if (what->has_table) {
        write_metric(what, out);
    } else if (query->generation) {
        write_generation(result, out);
    } else if (!query->wants_histograms) {
        mv_write_text_findings(result, out);
        write_sections(what, out);
    }
    if (query->wants_histograms)
        mv_write_histograms(result, out);
    write_warnings(mv_resolver_list_warnings(query->resolver), out);
}
