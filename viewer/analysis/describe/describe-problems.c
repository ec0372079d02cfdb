/* Sentences about whatever limits a result. */
#include "viewer/analysis/describe/describe-old-blocks.h"
#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

enum { MAX_NAMED_PROCESSES = 5, MAIN_NOTICES = 4 };

static void add_count(GPtrArray *problems, const char *format, guint64 count)
{
    g_autofree char *text = mv_format_count(count);
    if (count)
        g_ptr_array_add(problems, g_strdup_printf(format, text));
}

/* For the latest processes that `describe` has something to say about. */
static void add_named(GPtrArray *problems, const MvResult *result, guint most,
                      char *(*describe)(const MvProcessResult *process))
{
    for (guint i = result->processes->len, count = 0; i-- && count < most;) {
        char *line = describe(&g_array_index(result->processes, MvProcessResult, i));
        if (line && g_ptr_array_find_with_equal_func(problems, line, g_str_equal, NULL)) {
            g_free(line);
        } else if (line) {
            g_ptr_array_add(problems, line);
            count++;
        }
    }
}

static char *describe_sampling(const MvProcessResult *process)
{
    const MvProcessInfo *info = &process->info;
    if (!info->capped_tick && !info->sample_bytes)
        return NULL;
    g_autofree char *gap = mv_format_bytes(info->sample_bytes);
    if (!info->capped_tick) {
        return g_strdup_printf(_("Allocations were sampled, one in every %s on average, as "
                                 "MEMTRACE_SAMPLE asked: figures are estimates."),
                               gap);
    }
    g_autofree char *name = mv_describe_process(info);
    g_autofree char *time = mv_format_time(info->capped_tick, 100);
    return g_strdup_printf(_("The collector reached its memory cap at %s, and from then on kept "
                             "only a sample of the blocks of %s: figures are estimates."),
                           time, name);
}

static char *describe_pause(const MvProcessResult *process)
{
    if (!process->was_paused)
        return NULL;
    g_autofree char *name = mv_describe_process(&process->info);
    return g_strdup_printf(
        _("Recording of %s was paused, and what it allocated meanwhile has no stack."), name);
}

static gboolean is_empty(const MvFigures *figures)
{
    for (MvMetric metric = 0; metric < MV_METRICS; metric++) {
        if (figures->metrics[metric])
            return FALSE;
    }
    return TRUE;
}

static void add_filter_problems(GPtrArray *problems, const MvResult *result)
{
    const MvQuery *query = &result->query;
    if (result->has_gap && (mv_query_filters_blocks(query) || query->wants_histograms)) {
        g_ptr_array_add(problems,
                        g_strdup(_("Sizes and lifetimes are unknown where only totals exist, so "
                                   "what was allocated or freed then is left out.")));
    }
    if (query->focus && is_empty(&result->figures) && !result->figures.frees) {
        g_autofree char *focus = mv_make_printable(query->focus);
        g_ptr_array_add(problems, g_strdup_printf(_("No stack here goes through “%s”."), focus));
    }
}

static void add_event_problems(GPtrArray *problems, const MvEventResult *event)
{
    const MvPerfInfo *info = &event->info;
    g_autofree char *remark = mv_make_printable(info->remark);
    g_autofree char *lost = mv_format_count(info->lost_samples);
    g_autofree char *throttles = mv_format_count(info->throttles);
    if (*remark)
        g_ptr_array_add(problems, g_strdup_printf("%s: %s", event->name, remark));
    if (info->lost_samples) {
        g_ptr_array_add(problems,
                        g_strdup_printf(ngettext("%s: %s sample was lost.",
                                                 "%s: %s samples were lost.", info->lost_samples),
                                        event->name, lost));
    }
    if (info->throttles) {
        g_ptr_array_add(problems,
                        g_strdup_printf(ngettext("%s: the kernel throttled sampling %s time.",
                                                 "%s: the kernel throttled sampling %s times.",
                                                 info->throttles),
                                        event->name, throttles));
    }
}

GPtrArray *mv_describe_event_problems(const MvResult *result)
{
    GPtrArray *problems = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < result->events->len && problems->len < MT_PERF_MAX_RUNNING_EVENTS; i++)
        add_event_problems(problems, &g_array_index(result->events, MvEventResult, i));
    return problems;
}

static gboolean repeats_remark(const MvResult *result, const char *notice)
{
    for (guint i = 0; i < MIN(result->events->len, MT_PERF_MAX_RUNNING_EVENTS); i++) {
        const char *remark = g_array_index(result->events, MvEventResult, i).info.remark;
        if (*remark && g_str_has_suffix(notice, remark))
            return TRUE;
    }
    return FALSE;
}

char *mv_describe_missed(const MvResult *result)
{
    guint64 count = result->missed_processes;
    g_autofree char *text = mv_format_count(count);
    const char *format =
        ngettext("%s process started and ended while the link was down, and is missing.",
                 "%s processes started and ended while the link was down, and are missing.", count);
    return count ? g_strdup_printf(format, text) : NULL;
}

static char *describe_unseen_blocks(const MvProcessResult *process)
{
    if (!process->info.has_unseen_blocks || process->info.hidden_allocator)
        return NULL;
    g_autofree char *name = mv_describe_process(&process->info);
    return g_strdup_printf(_("Cannot see all of this allocator: %s can take or free blocks "
                             "without malloc or free, so its heap may be miscounted."),
                           name);
}

static char *describe_cut_stacks(const MvProcessResult *process)
{
    if (!process->info.has_cut_stacks)
        return NULL;
    g_autofree char *name = mv_describe_process(&process->info);
    return g_strdup_printf(_("There was no room for all the stacks of %s, so new ones kept only "
                             "their innermost frames. MEMTRACE_MEMORY and MEMTRACE_NODES set the "
                             "limits."),
                           name);
}

static char *describe_late_start(const MvProcessResult *process)
{
    if (!process->info.began_late)
        return NULL;
    g_autofree char *name = mv_describe_process(&process->info);
    return g_strdup_printf(
        _("The recording of %s began late, after its collector was restarted. "
          "What it allocated before is in no figure, and counts as a lost event."),
        name);
}

/* The sentence about a heap that was not seen has the reason already. */
static char *describe_refusal(const MvProcessResult *process)
{
    return process->info.is_inspected && process->info.lacks_old_blocks
               ? NULL
               : mv_describe_refusal(process);
}

static void add_process_problems(GPtrArray *problems, const MvResult *result, guint most)
{
    guint64 untraced = 0, hidden = 0;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessInfo *info = &g_array_index(result->processes, MvProcessResult, i).info;
        untraced += info->untraced_children;
        if (info->hidden_allocator && hidden++ < most) {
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

static GPtrArray *list_problems(const MvResult *result, gboolean is_live, gboolean is_brief)
{
    guint most = is_brief ? 1 : MAX_NAMED_PROCESSES;
    GPtrArray *problems = g_ptr_array_new_with_free_func(g_free);
    if (result->is_cut && !is_live) {
        g_ptr_array_add(problems, g_strdup(_("This capture is incomplete: the figures cover only "
                                             "the part before it was cut off.")));
    }
    char *missed = mv_describe_missed(result);
    if (missed)
        g_ptr_array_add(problems, missed);
    add_count(problems,
              ngettext("%s event was lost, so a block that was freed may show as not freed.",
                       "%s events were lost, so blocks that were freed may show as not freed.",
                       result->lost_events),
              result->lost_events);
    add_count(problems,
              ngettext("%s mark is missing, so its generation is joined to an earlier one.",
                       "%s marks are missing, so their generations are joined to earlier ones.",
                       result->lost_marks),
              result->lost_marks);
    add_process_problems(problems, result, most);
    add_named(problems, result, most, describe_late_start);
    add_named(problems, result, most, mv_describe_old_blocks_problem);
    add_named(problems, result, most, describe_unseen_blocks);
    add_named(problems, result, most, describe_cut_stacks);
    add_named(problems, result, most, describe_refusal);
    for (guint i = 0; i < result->notices->len && (!is_brief || i < MAIN_NOTICES); i++) {
        if (!repeats_remark(result, result->notices->pdata[i]))
            g_ptr_array_add(problems, mv_make_printable(result->notices->pdata[i]));
    }
    if (result->is_approximate) {
        g_ptr_array_add(problems,
                        g_strdup(_("These figures are approximate. No events exist for a part of "
                                   "this time, so they are the least that was held around it.")));
    } else if (result->is_widened) {
        g_autofree char *range = mv_describe_range(result);
        g_ptr_array_add(problems, g_strdup_printf(_("Only totals exist for a part of this range, "
                                                    "so it was widened: it runs from %s."),
                                                  range));
    } else if (result->is_net_change) {
        g_ptr_array_add(problems, g_strdup(_("Only totals exist for a part of this range, so "
                                             "memory that was not freed is a net change.")));
    }
    add_named(problems, result, most, describe_sampling);
    add_named(problems, result, most, describe_pause);
    add_filter_problems(problems, result);
    if (!is_brief)
        g_ptr_array_extend_and_steal(problems, mv_describe_event_problems(result));
    return problems;
}

GPtrArray *mv_describe_problems(const MvResult *result, gboolean is_live)
{
    return list_problems(result, is_live, FALSE);
}

GPtrArray *mv_describe_main_problems(const MvResult *result, guint *left_out)
{
    g_autoptr(GPtrArray) all = list_problems(result, FALSE, FALSE);
    GPtrArray *problems = list_problems(result, FALSE, TRUE);
    *left_out = all->len - problems->len;
    return problems;
}
