#include "viewer/analysis/describe.h"

#include "viewer/analysis/text.h"

#include <glib/gi18n.h>

enum { MAX_NAMED_PROCESSES = 5 };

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
    switch (info->end) {
    case MT_END_RUNNING:
        return g_strdup(_("still running"));
    case MT_END_EXIT:
        return info->has_end_code
                   ? g_strdup_printf(_("exited with status %u"), (guint)info->end_code)
                   : g_strdup(_("exited"));
    case MT_END_EXEC:
        return g_strdup(_("replaced by exec"));
    case MT_END_SIGNAL:
        return info->has_end_code ? g_strdup_printf(_("killed by signal %u"), (guint)info->end_code)
                                  : g_strdup(_("killed by a signal"));
    default:
        return g_strdup(_("gone without exiting"));
    }
}

char *mv_describe_range(const MvResult *result)
{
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

static const char *choose_sentence(const MvResult *result, MvMetric metric)
{
    gboolean is_range = mv_query_has_range(&result->query);
    guint64 total = result->figures.metrics[metric];
    if (result->query.generation && (metric == MV_METRIC_LIVE || metric == MV_METRIC_MAPPED))
        return _("%s from this generation, and still held");
    switch (metric) {
    case MV_METRIC_PEAK:
        if (result->processes->len > 1)
            return _("%s in use, adding up each process’s highest point");
        return is_range ? _("%s in use at the highest point of this range")
                        : _("%s in use at the highest point");
    case MV_METRIC_LIVE:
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
    case MV_METRIC_GROWTH:
        return total ? _("%s, over the stacks that keep growing")
                     : _("%s, since no stack keeps growing");
    case MV_METRIC_LEAKED:
        return _("%s that the latest scan found unreachable");
    default:
        if (result->is_net_change)
            return _("%s net change, over the stacks that mapped more in this range");
        return is_range ? _("%s mapped by the program in this range and still mapped at its end")
                        : _("%s mapped by the program and not unmapped");
    }
}

char *mv_describe_total(const MvResult *result, MvMetric metric)
{
    const char *lack = mv_describe_lack(result, metric);
    if (lack)
        return g_strdup(lack);
    g_autofree char *value = mv_metric_format(metric, result->figures.metrics[metric]);
    return g_strdup_printf(choose_sentence(result, metric), value);
}

static void add_count(GPtrArray *problems, const char *format, guint64 count)
{
    g_autofree char *text = mv_format_count(count);
    if (count)
        g_ptr_array_add(problems, g_strdup_printf(format, text));
}

char *mv_describe_scan(const MvScan *scan)
{
    g_autofree char *time = mv_format_time(scan->tick, 100);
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

static void add_refusals(GPtrArray *problems, const MvResult *result)
{
    for (guint i = result->processes->len, count = 0; i-- && count < MAX_NAMED_PROCESSES;) {
        char *refusal = mv_describe_refusal(&g_array_index(result->processes, MvProcessResult, i));
        if (refusal) {
            g_ptr_array_add(problems, refusal);
            count++;
        }
    }
}

static void add_process_problems(GPtrArray *problems, const MvResult *result)
{
    guint64 untraced = 0, hidden = 0;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessInfo *info = &g_array_index(result->processes, MvProcessResult, i).info;
        untraced += info->untraced_children;
        if (info->hidden_allocator && hidden++ < MAX_NAMED_PROCESSES) {
            g_autofree char *name = mv_describe_process(info);
            g_ptr_array_add(problems, g_strdup_printf(_("Cannot see this allocator: %s has its own "
                                                        "malloc, so its heap is not counted."),
                                                      name));
        }
    }
    add_count(problems,
              ngettext("%s child process could not be traced.",
                       "%s child processes could not be traced.", untraced),
              untraced);
}

GPtrArray *mv_describe_problems(const MvResult *result, gboolean is_live)
{
    GPtrArray *problems = g_ptr_array_new_with_free_func(g_free);
    if (!result->is_complete && !is_live) {
        g_ptr_array_add(problems, g_strdup(_("This capture is incomplete: the figures cover only "
                                             "the part before it was cut off.")));
    }
    add_count(problems,
              ngettext("%s event was lost, so a block that was freed may show as not freed.",
                       "%s events were lost, so blocks that were freed may show as not freed.",
                       result->lost_events),
              result->lost_events);
    add_process_problems(problems, result);
    add_refusals(problems, result);
    for (guint i = 0; i < result->notices->len; i++)
        g_ptr_array_add(problems, mv_make_printable(result->notices->pdata[i]));
    if (result->is_widened) {
        g_autofree char *range = mv_describe_range(result);
        g_ptr_array_add(problems, g_strdup_printf(_("Only totals exist for a part of this range, "
                                                    "so it was widened: it runs from %s."),
                                                  range));
    } else if (result->is_net_change) {
        g_ptr_array_add(problems, g_strdup(_("Only totals exist for a part of this range, so "
                                             "memory that was not freed is a net change.")));
    }
    if (result->is_sampled)
        g_ptr_array_add(problems, g_strdup(_("Allocations were sampled: figures are estimates.")));
    return problems;
}

char *mv_describe_outlook(const MvResult *result)
{
    guint64 ticks = mv_result_ticks_left(result);
    g_autofree char *available = mv_format_bytes(result->available_bytes);
    g_autofree char *time = mv_format_duration(ticks);
    return ticks ? g_strdup_printf(
                       _("At this rate the device runs out in about %s: it has %s available."),
                       time, available)
                 : NULL;
}

const char *mv_describe_lack(const MvResult *result, MvMetric metric)
{
    if (metric == MV_METRIC_LEAKED && !result->has_scan)
        return _("No leak scan has run");
    if (metric == MV_METRIC_GROWTH && !result->knows_growth)
        return _("Too little history to tell growth: it takes 10 seconds, in 16 intervals");
    return NULL;
}

const char *mv_describe_no_process(void)
{
    return _("No process was traced. A static or setuid program does not load libmemtrace.so: "
             "memtrace cannot see its allocator.");
}
