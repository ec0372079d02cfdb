#include "viewer/analysis/describe/describe.h"

#include "viewer/base/text.h"

#include "viewer/analysis/describe/function-holders.h"
#include <glib/gi18n.h>

char *mv_describe_process(const MvProcessInfo *info)
{
    g_autofree char *name = mv_make_printable(*info->name ? info->name : info->executable);
    if (!info->folded)
        return g_strdup_printf(_("%s (pid %lu)"), name, (gulong)info->pid);
    return g_strdup_printf(
        ngettext("%s (%lu earlier process)", "%s (%lu earlier processes)", info->folded), name,
        (gulong)info->folded);
}

char *mv_describe_end(const MvProcessInfo *info)
{
    if (info->ran_out_of_memory)
        return g_strdup(_("killed by the OOM killer"));
    switch (info->end) {
    case MT_END_RUNNING:
        return g_strdup(_("still running"));
    case MT_END_EXIT:
        return info->has_end_code
                   ? g_strdup_printf(_("exited with status %u"), (guint)info->end_code)
                   : g_strdup(_("exited"));
    case MT_END_EXEC:
        return g_strdup(_("replaced by exec"));
    case MT_END_DETACHED:
        return g_strdup(_("detached"));
    case MT_END_SIGNAL:
        return info->has_end_code ? g_strdup_printf(_("killed by signal %u"), (guint)info->end_code)
                                  : g_strdup(_("killed by a signal"));
    default:
        return g_strdup(_("gone without exiting"));
    }
}

char *mv_describe_range(const MvResult *result)
{
    if (result->query.is_instant && !result->is_widened)
        return mv_format_time(result->to_tick - 1, 1);
    /* A chosen range shows exactly, so that it can be typed as --from and --to. */
    guint64 step = (result->to_tick - result->from_tick) / 20;
    if (mv_query_has_range(&result->query)) {
        for (step = MT_TICKS_PER_SECOND; result->from_tick % step || result->to_tick % step;)
            step /= 10;
    }
    g_autofree char *from = mv_format_time(result->from_tick, step);
    g_autofree char *to = mv_format_time(result->to_tick, step);
    return g_strdup_printf(_("%s to %s"), from, to);
}

static char *describe_bounds(MvBounds bounds, char *(*format)(guint64))
{
    g_autofree char *from = format(bounds.from);
    g_autofree char *to = format(bounds.to);
    if (!bounds.to || bounds.to == G_MAXUINT64)
        return g_strdup_printf(_("%s or more"), from);
    if (bounds.to == bounds.from + 1)
        return g_steal_pointer(&from);
    return bounds.from ? g_strdup_printf(_("%s to under %s"), from, to)
                       : g_strdup_printf(_("under %s"), to);
}

static char *format_exact_bytes(guint64 bytes)
{
    g_autofree char *count = mv_format_count(bytes);
    return bytes % 1024 ? g_strdup_printf(_("%s B"), count) : mv_format_bytes(bytes);
}

static char *format_lifetime(guint64 ticks)
{
    return ticks < MT_TICKS_PER_SECOND ? g_strdup_printf(_("%u ms"), (guint)ticks)
                                       : mv_format_time(ticks, ticks / 100);
}

char *mv_describe_sizes(MvBounds bounds)
{
    return describe_bounds(bounds, format_exact_bytes);
}

char *mv_describe_lifetimes(MvBounds bounds)
{
    return describe_bounds(bounds, format_lifetime);
}

/* Takes `value`. */
static void add_filter(GString *text, const char *format, char *value)
{
    g_string_append_printf(g_string_append(text, text->len ? "; " : ""), format, value);
    g_free(value);
}

char *mv_describe_filters(const MvQuery *query)
{
    GString *text = g_string_new(NULL);
    if (query->thread)
        add_filter(text, _("the thread “%s”"), mv_make_printable(query->thread));
    if (query->focus)
        add_filter(text, _("stacks through “%s”"), mv_make_printable(query->focus));
    if (mv_bounds_are_set(query->sizes))
        add_filter(text, _("blocks of %s"), mv_describe_sizes(query->sizes));
    if (mv_bounds_are_set(query->lifetimes))
        add_filter(text, _("blocks freed after %s"), mv_describe_lifetimes(query->lifetimes));
    return g_string_free(text, !text->len);
}

static gboolean knows_all_retained(const MvResult *result)
{
    for (guint i = 0; i < result->processes->len; i++) {
        const MvScan *scan = g_array_index(result->processes, MvProcessResult, i).leaks.scan;
        if (scan && scan->holders_flags & (MT_HOLDERS_RETAINED_LOWER_BOUND | MT_HOLDERS_NO_ROOM))
            return FALSE;
    }
    return TRUE;
}

static gboolean is_inspected_heap(const MvResult *result, MvMetric metric)
{
    return (metric == MV_METRIC_PEAK || metric == MV_METRIC_LIVE) &&
           mv_result_is_inspection(result);
}

static const char *choose_sentence(const MvResult *result, MvMetric metric)
{
    gboolean is_range = mv_query_has_range(&result->query);
    guint64 total = result->figures.metrics[metric];
    if (result->query.generation && (metric == MV_METRIC_LIVE || metric == MV_METRIC_MAPPED))
        return _("%s from this generation, and still held");
    if (is_inspected_heap(result, metric))
        return _("%s in use at this instant");
    switch (metric) {
    case MV_METRIC_PEAK:
        if (mv_query_has_filter(&result->query))
            return _("%s of the heap at its highest point");
        if (result->processes->len > 1)
            return _("%s in use, adding up each process’s highest point");
        return is_range ? _("%s in use at the highest point of this range")
                        : _("%s in use at the highest point");
    case MV_METRIC_LIVE:
        if (result->query.is_instant)
            return _("%s in use at this instant");
        if (result->is_net_change)
            return _("%s net change, over the stacks that grew in this range");
        return is_range ? _("%s allocated in this range and not freed by its end")
                        : _("%s allocated and not freed");
    case MV_METRIC_ALLOCATED:
        return _("%s allocated in all, whether freed or not");
    case MV_METRIC_ALLOCATIONS:
        return ngettext("%s call that allocated memory", "%s calls that allocated memory", total);
    case MV_METRIC_TEMPORARY:
        return ngettext("%s allocation freed before its thread’s next one",
                        "%s allocations freed before their thread’s next one", total);
    case MV_METRIC_POOL:
        if (result->is_net_change)
            return _("%s net change, over the stacks that took more from pools in this range");
        return result->query.from_tick ? _("%s taken from the program’s pools in this range and "
                                           "not given back by its end")
                                       : _("%s taken from the program’s pools and not given back");
    case MV_METRIC_DESCRIPTORS:
        if (result->is_net_change)
            return _("%s net change, over the stacks that opened more in this range");
        return result->query.from_tick
                   ? ngettext("%s descriptor opened in this range and still open at its end",
                              "%s descriptors opened in this range and still open at its end",
                              total)
                   : ngettext("%s descriptor open", "%s descriptors open", total);
    case MV_METRIC_THREADS:
        if (result->is_net_change)
            return _("%s net change, over the stacks that created more threads in this range");
        return result->query.from_tick
                   ? ngettext(
                         "%s thread created in this range, and running or not joined at its end",
                         "%s threads created in this range, and running or not joined at its end",
                         total)
                   : ngettext("%s created thread running or not joined",
                              "%s created threads running or not joined", total);
    case MV_METRIC_RETAINED:
        return knows_all_retained(result)
                   ? _("%s retained, counting a block for each function that it would be freed "
                       "with")
                   : _("at least %s retained: the scan could not follow every block");
    case MV_METRIC_LEAKED:
        return result->has_lower_bound
                   ? _("at least %s unreachable: the latest scan did not know every block")
                   : _("%s that the latest scan found unreachable");
    default:
        if (result->query.is_instant)
            return _("%s mapped by the program at this instant");
        if (result->is_net_change)
            return _("%s net change, over the stacks that mapped more in this range");
        return is_range ? _("%s mapped by the program in this range and still mapped at its end")
                        : _("%s mapped by the program and not unmapped");
    }
}

static const MvEventResult *find_event(const MvResult *result, MvMetric metric)
{
    return metric == MV_METRIC_CPU ? result->cpu : metric == MV_METRIC_EVENT ? result->event : NULL;
}

const char *mv_result_metric_name(const MvResult *result, MvMetric metric)
{
    return metric == MV_METRIC_EVENT && result->event ? result->event->name
                                                      : mv_metric_name(metric);
}

const char *mv_result_metric_title(const MvResult *result, MvMetric metric)
{
    if (is_inspected_heap(result, metric))
        return _("Heap");
    return metric == MV_METRIC_EVENT && result->event ? result->event->name
                                                      : mv_metric_title(metric);
}

static char *describe_samples(const MvResult *result, const MvEventResult *chosen)
{
    guint64 samples = 0, weight = 0;
    for (guint i = 0; i < result->events->len; i++) {
        const MvEventResult *event = &g_array_index(result->events, MvEventResult, i);
        samples += event->info.name == chosen->info.name ? event->samples : 0;
        weight += event->info.name == chosen->info.name ? event->weight : 0;
    }
    g_autofree char *count = mv_format_count(samples);
    g_autofree char *amount = mv_format_amount(&chosen->info, weight);
    if (mv_perf_is_clock(&chosen->info))
        return g_strdup_printf(
            ngettext("%s sample, for %s of CPU time", "%s samples, for %s of CPU time", samples),
            count, amount);
    return g_strdup_printf(
        ngettext("%s of %s, going by %s sample", "%s of %s, going by %s samples", samples), amount,
        chosen->name, count);
}

char *mv_describe_total(const MvResult *result, MvMetric metric)
{
    const char *lack = mv_describe_missing_metric(result, metric);
    if (lack)
        return g_strdup(lack);
    if (metric == MV_METRIC_GROWTH)
        return mv_describe_growth_total(result);
    if (find_event(result, metric))
        return describe_samples(result, find_event(result, metric));
    g_autofree char *value = mv_metric_format(metric, result->figures.metrics[metric]);
    return g_strdup_printf(choose_sentence(result, metric), value);
}

char *mv_describe_scan(const MvScan *scan)
{
    g_autofree char *time = mv_format_time(scan->tick, 100);
    if (scan->was_not_paused)
        return g_strdup_printf(_("The scan at %s followed pointers while the program ran."), time);
    g_autofree char *blocks = mv_format_count(scan->blocks);
    const char *format =
        scan->cause == MT_CAUSE_EXIT
            ? ngettext(
                  "The scan at exit, at %s, examined %s block and paused the program for %.1f ms.",
                  "The scan at exit, at %s, examined %s blocks and paused the program for %.1f ms.",
                  scan->blocks)
            : ngettext("The scan at %s examined %s block and paused the program for %.1f ms.",
                       "The scan at %s examined %s blocks and paused the program for %.1f ms.",
                       scan->blocks);
    return g_strdup_printf(format, time, blocks, (double)scan->pause_us / 1000);
}

char *mv_describe_refusal(const MvProcessResult *process)
{
    const MvScan *attempt = process->leaks.refused;
    if (!attempt)
        return NULL;
    g_autofree char *name = mv_describe_process(&process->info);
    g_autofree char *time = mv_format_time(attempt->tick, 100);
    g_autofree char *reason = mv_make_printable(attempt->refusal);
    return g_strdup_printf(_("The leak scan of %s at %s did not run: %s"), name, time, reason);
}

static const char *describe_lack_of_inspection(const MvResult *result, MvMetric metric)
{
    if (metric == MV_METRIC_GROWTH)
        return _("An inspection shows one moment. To see what grows, diff it with a later one, or "
                 "attach");
    if (metric != MV_METRIC_LIVE && metric != MV_METRIC_PEAK && metric != MV_METRIC_LEAKED &&
        metric != MV_METRIC_RETAINED)
        return _("An inspection sees only the blocks that are live; attach for the rest");
    return g_array_index(result->processes, MvProcessResult, 0).info.lacks_old_blocks
               ? _("The heap was not seen")
               : NULL;
}

const char *mv_describe_missing_metric(const MvResult *result, MvMetric metric)
{
    gboolean counts_calls = metric == MV_METRIC_ALLOCATED || metric == MV_METRIC_ALLOCATIONS ||
                            metric == MV_METRIC_TEMPORARY;
    if (mv_metric_is_sampled(metric) && find_event(result, metric))
        return NULL;
    if (metric == MV_METRIC_CPU)
        return _("The CPU was not sampled");
    if (metric == MV_METRIC_EVENT)
        return _("This event was not sampled");
    if (mv_result_is_inspection(result) && describe_lack_of_inspection(result, metric))
        return describe_lack_of_inspection(result, metric);
    if (result->is_approximate && counts_calls)
        return _("Only what was held is known for this time, and not the calls");
    if (mv_bounds_are_set(result->query.lifetimes) && !counts_calls)
        return _(
            "Only a freed block has a lifetime, so choose allocated, allocations or temporary");
    if (mv_bounds_are_set(result->query.sizes) && mv_metric_counts_handles(metric))
        return _("Descriptors and threads have no size");
    if (mv_bounds_are_set(result->query.sizes) && !counts_calls && metric != MV_METRIC_PEAK &&
        metric != MV_METRIC_LIVE)
        return _("Mappings, pools, leaks and growth cannot be split by size");
    if (metric == MV_METRIC_LEAKED && !result->has_scan)
        return _("No leak scan has run");
    if (metric == MV_METRIC_RETAINED)
        return mv_describe_missing_holders(result);
    if (metric == MV_METRIC_GROWTH && !result->knows_growth)
        return _("Too little history to tell growth: it takes 10 seconds, in 16 intervals");
    return NULL;
}

const char *mv_describe_no_process(void)
{
    return _("No process was traced. A static or setuid program does not load libmemtrace.so: "
             "memtrace cannot see its allocator.");
}
