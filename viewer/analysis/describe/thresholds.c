#include "viewer/analysis/describe/thresholds.h"

#include "common/ends.h"
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/findings/old-blocks.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

static const struct {
    const char *name;
    MtUnit growth_unit; /* MT_UNIT_NONE if it is not about growth. */
} limits[MV_THRESHOLDS] = {
    [MV_THRESHOLD_LEAKED] = { "leaked", MT_UNIT_NONE },
    [MV_THRESHOLD_GROWTH] = { "growth", MT_UNIT_BYTES },
    [MV_THRESHOLD_DESCRIPTORS_GROWTH] = { "descriptors-growth", MT_UNIT_DESCRIPTORS },
    [MV_THRESHOLD_THREADS_GROWTH] = { "threads-growth", MT_UNIT_THREADS },
    [MV_THRESHOLD_PEAK] = { "peak", MT_UNIT_NONE },
};

const char *mv_threshold_name(MvThreshold limit)
{
    return limits[limit].name;
}

char *mv_threshold_format(MvThreshold limit, guint64 value)
{
    if (!limits[limit].growth_unit)
        return mv_format_bytes(value);
    if (limit == MV_THRESHOLD_GROWTH)
        return mv_metric_format(MV_METRIC_GROWTH, value);
    g_autofree char *count = mv_format_count(value);
    return g_strdup_printf(_("%s/h"), count);
}

guint64 mv_threshold_value(const MvResult *result, MvThreshold limit)
{
    if (limit == MV_THRESHOLD_LEAKED)
        return result->figures.metrics[MV_METRIC_LEAKED];
    guint64 value = 0;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        if (limit == MV_THRESHOLD_PEAK)
            value = MAX(value, process->figures.metrics[MV_METRIC_PEAK]);
        else if (!process->growth.is_earlier_life)
            value += mv_growth_total(&process->growth, limits[limit].growth_unit) +
                     (limit == MV_THRESHOLD_GROWTH ? process->growth.overhead_per_hour : 0);
    }
    return value;
}

static gboolean has_ended(const MvResult *result, const MvProcessInfo *info)
{
    return info->end != MT_END_RUNNING && info->end_tick < result->query.to_tick;
}

static gboolean knows_leaks(const MvResult *result, const MvProcessResult *process)
{
    const MvProcessInfo *info = &process->info;
    const MvScan *scan = process->leaks.scan;
    /* A process that holds nothing has leaked nothing. */
    if (!process->figures.live_blocks && !result->query.from_tick && !info->sample_bytes)
        return TRUE;
    if (info->folded)
        return !info->unscanned;
    if (!mt_end_needs_scan(info->origin, info->end, info->end_tick - info->start_tick))
        return TRUE;
    return scan &&
           (!has_ended(result, info) ||
            mt_scan_saw_end(scan->cause, scan->tick, scan->pause_us, info->end, info->end_tick));
}

static const char *explain_missing_scan(const MvResult *result, const MvProcessInfo *info)
{
    if (!has_ended(result, info))
        return _("it was still running, so record with --scan");
    if (info->end == MT_END_SIGNAL || info->end == MT_END_VANISHED)
        return _("it was killed, which leaves no time for one. Run “memtraced stopping PID” before "
                 "you stop it, or scan at a period with MEMTRACE_SCAN=10m");
    return _("scans were off, or memtrace could not hold it as it ended. Leave MEMTRACE_SCAN and "
             "MEMTRACE_SYSCALLS unset, and use the latest libmemtrace.so");
}

char *mv_describe_missing_scan(const MvResult *result, const MvProcessResult *process)
{
    const MvProcessInfo *info = &process->info;
    if (process->leaks.refused || knows_leaks(result, process))
        return NULL;
    g_autofree char *name = mv_describe_process(info);
    if (info->folded) {
        return g_strdup_printf(
            ngettext("%lu of %s had no leak scan at its end. Record to a file to learn why",
                     "%lu of %s had no leak scan at their end. Record to a file to learn why",
                     info->unscanned),
            (gulong)info->unscanned, name);
    }
    return g_strdup_printf(
        process->leaks.scan ? _("%s ran on after its last leak scan, and had none at its end: %s")
                            : _("no leak scan of %s has run: %s"),
        name, explain_missing_scan(result, info));
}

static gboolean has_lower_bound(const MvProcessResult *process)
{
    return process->leaks.scan && process->leaks.scan->is_lower_bound;
}

char *mv_describe_lower_bound(const MvResult *result)
{
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        if (!has_lower_bound(process))
            continue;
        g_autofree char *name = mv_describe_process(&process->info);
        return g_strdup_printf(_("The scan of %s did not know every block, so more may be leaked."),
                               name);
    }
    return NULL;
}

char *mv_describe_partial_scan(const MvResult *result)
{
    for (guint i = 0; result->has_scan && !result->has_lower_bound && i < result->processes->len;
         i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        if (knows_leaks(result, process))
            continue;
        g_autofree char *name = mv_describe_process(&process->info);
        return g_strdup_printf(_("The leaks of %s are unknown."), name);
    }
    return mv_describe_lower_bound(result);
}

/* Memory that rises in fits is no steady growth, but may well exceed the limit. */
static char *doubt_rise(const MvGrowth *growth, guint64 most, const char *name)
{
    double rate = (double)growth->balance.rise_bytes * MV_TICKS_PER_HOUR /
                  (double)MAX(growth->to_tick - growth->from_tick, 1);
    if (!growth->balance.is_still_rising || rate <= (double)most)
        return NULL;
    g_autofree char *rise = mv_format_bytes(growth->balance.rise_bytes);
    g_autofree char *average = mv_metric_format(MV_METRIC_GROWTH, mv_round_rate(rate));
    return g_strdup_printf(_("%s rose unevenly by %s, or %s on average, and is still rising. "
                             "Record for longer"),
                           name, rise, average);
}

static gboolean was_counted(const MvResult *result, const MvProcessResult *process,
                            MtMeasure measure)
{
    const MvProcess *whole = mv_capture_get_process(result->capture, process->info.serial);
    const GArray *intervals = whole->findings->history.intervals;
    for (guint i = 0; i < intervals->len; i++) {
        if (g_array_index(intervals, MvInterval, i).measures[measure])
            return TRUE;
    }
    return FALSE;
}

static char *doubt_process(const MvResult *result, const MvProcessResult *process,
                           MvThreshold limit, guint64 most)
{
    const MvProcessInfo *info = &process->info;
    g_autofree char *name = mv_describe_process(info);
    gboolean is_count =
        limit == MV_THRESHOLD_DESCRIPTORS_GROWTH || limit == MV_THRESHOLD_THREADS_GROWTH;
    if ((info->hidden_allocator || (info->has_unseen_blocks && limit != MV_THRESHOLD_GROWTH)) &&
        !is_count)
        return g_strdup_printf(_("%s has an allocator that memtrace cannot see"), name);
    if ((info->is_inspected || info->was_attached) && limit == MV_THRESHOLD_PEAK)
        return g_strdup_printf(_("%s was not traced from its start, so its peak is unknown"), name);
    if (info->lacks_old_blocks && info->origin != MT_ORIGIN_FORK && limit == MV_THRESHOLD_LEAKED)
        return g_strdup_printf(_("the heap that %s already had was not seen"), name);
    if (mv_measure_unseen_memory(process) && limit == MV_THRESHOLD_LEAKED)
        return g_strdup_printf(_("%s has much anonymous memory outside libc’s heap"), name);
    if (info->lost_events)
        return g_strdup_printf(_("events of %s were lost"), name);
    if (info->untraced_children)
        return g_strdup_printf(_("a child of %s could not be traced"), name);
    if (limit == MV_THRESHOLD_LEAKED && has_lower_bound(process))
        return g_strdup_printf(_("the scan of %s did not know every block, so more may be leaked"),
                               name);
    if (limit == MV_THRESHOLD_LEAKED) {
        return process->leaks.refused ? mv_describe_refusal(process)
                                      : mv_describe_missing_scan(result, process);
    }
    if (limit == MV_THRESHOLD_GROWTH)
        return doubt_rise(&process->growth, most, name);
    MtMeasure measure =
        limit == MV_THRESHOLD_THREADS_GROWTH ? MT_MEASURE_THREADS : MT_MEASURE_DESCRIPTORS;
    if (is_count && process->growth.is_known && !was_counted(result, process, measure)) {
        return g_strdup_printf(_("the descriptors and threads of %s were not counted, which takes "
                                 "/proc and a memtraced later than 0.1.0"),
                               name);
    }
    return NULL;
}

/* The collector sums the programs that it has no room to keep apart. */
static gboolean has_nameless_processes(const MvCapture *capture)
{
    for (guint i = 0; i < capture->processes->len; i++) {
        const MvProcess *process = capture->processes->pdata[i];
        if (process->info.folded && !*process->info.executable)
            return TRUE;
    }
    return FALSE;
}

static const char *doubt_capture(const MvResult *result, MvThreshold limit)
{
    if (result->missed_processes)
        return _("some processes ran only while the link was down");
    if (!result->is_complete)
        return result->capture->damage ? result->capture->damage : _("the capture was cut off");
    if (!result->processes->len && (result->query.only_programs || result->query.except_programs))
        return _("--only and --except leave no process");
    if (!result->processes->len)
        return _("no process was traced");
    if (result->query.only_programs && has_nameless_processes(result->capture))
        return _("so many programs ran that some lost their names. Record to a file");
    if (limits[limit].growth_unit && !result->knows_growth)
        return _("growth takes 10 seconds of history, in 16 intervals");
    if (limit == MV_THRESHOLD_PEAK && result->has_gap && mv_query_has_range(&result->query))
        return _("only totals exist for a part of this range, so its peak is unknown");
    return NULL;
}

void mv_threshold_list_doubts(const MvResult *result, MvThreshold limit, guint64 most,
                              GPtrArray *doubts)
{
    guint before = doubts->len;
    const char *general = doubt_capture(result, limit);
    if (general)
        g_ptr_array_add(doubts, g_strdup(general));
    for (guint i = 0; i < result->processes->len; i++) {
        char *doubt = doubt_process(result, &g_array_index(result->processes, MvProcessResult, i),
                                    limit, most);
        if (doubt)
            g_ptr_array_add(doubts, doubt);
    }
    if (limit == MV_THRESHOLD_LEAKED && !result->has_scan && doubts->len == before)
        g_ptr_array_add(doubts, g_strdup(_("no leak scan has run")));
}
