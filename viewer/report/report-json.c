#include "viewer/analysis/describe/describe.h"
#include "viewer/report/answer-json.h"
#include "viewer/report/device.h"
#include "viewer/report/events.h"
#include "viewer/report/findings-json.h"
#include "viewer/report/histograms.h"
#include "viewer/report/limits-json.h"
#include "viewer/report/report.h"
#include "viewer/report/table.h"

static const char *const origins[] = {
    [MT_ORIGIN_START] = "start",
    [MT_ORIGIN_FORK] = "fork",
    [MT_ORIGIN_EXEC] = "exec",
};

static const char *const ends[] = {
    [MT_END_RUNNING] = "running", [MT_END_EXIT] = "exit",         [MT_END_EXEC] = "exec",
    [MT_END_SIGNAL] = "signal",   [MT_END_VANISHED] = "vanished", [MT_END_DETACHED] = "detached",
};

static void set_identity(JsonObject *object, const MvProcessInfo *info)
{
    mv_json_set_number(object, "pid", info->pid);
    json_object_set_string_member(object, "name", info->name);
    json_object_set_string_member(object, "arch", info->arch);
    mv_json_set_number(object, "serial", info->serial);
    mv_json_set_number_or_null(object, "parent", info->parent != 0, info->parent);
    json_object_set_string_member(object, "origin", origins[info->origin]);
    json_object_set_string_member(object, "executable", info->executable);
    JsonArray *command = mv_json_set_array(object, "command");
    for (gsize at = 0; at < info->command_bytes; at += strlen(info->command + at) + 1)
        json_array_add_string_element(command, info->command + at);
    json_object_set_string_member(object, "end", ends[info->end]);
    mv_json_set_number_or_null(object, "end_code", info->has_end_code, info->end_code);
    json_object_set_boolean_member(object, "oom_killed", info->ran_out_of_memory);
    json_object_set_boolean_member(object, "traced", !info->lacks_shim && !info->is_inspected);
    json_object_set_boolean_member(object, "inspected", info->is_inspected);
    json_object_set_boolean_member(object, "attached", info->was_attached);
    json_object_set_boolean_member(object, "lacks_old_blocks", info->lacks_old_blocks);
    mv_json_set_number(object, "folded_processes", info->folded);
}

/* A script that tests for 0 must not take a lower bound of nothing for an all-clear. */
static gboolean knows_leaked_bytes(const MvProcessResult *process)
{
    const MvScan *scan = process->leaks.scan;
    return scan && (!scan->is_lower_bound || process->figures.metrics[MV_METRIC_LEAKED]);
}

static void set_figures(JsonObject *object, const MvProcessResult *process, gboolean has_calls)
{
    const MvFigures *figures = &process->figures;
    has_calls &= !process->info.is_inspected;
    mv_json_set_number_or_null(object, "allocations", has_calls,
                               figures->metrics[MV_METRIC_ALLOCATIONS]);
    mv_json_set_number_or_null(object, "frees", has_calls, figures->frees);
    mv_json_set_number_or_null(object, "temporary", has_calls,
                               figures->metrics[MV_METRIC_TEMPORARY]);
    mv_json_set_number_or_null(object, "allocated_bytes", has_calls,
                               figures->metrics[MV_METRIC_ALLOCATED]);
    gboolean has_heap = !process->info.is_inspected || !process->info.lacks_old_blocks;
    mv_json_set_number_or_null(object, "peak_bytes", has_heap, figures->metrics[MV_METRIC_PEAK]);
    mv_json_set_number_or_null(object, "live_bytes", has_heap, figures->metrics[MV_METRIC_LIVE]);
    mv_json_set_number_or_null(object, "live_blocks", has_heap, figures->live_blocks);
    mv_json_set_number(object, "pool_bytes", figures->metrics[MV_METRIC_POOL]);
    mv_json_set_number(object, "pool_blocks", figures->pool_blocks);
    mv_json_set_number(object, "mapped_bytes", figures->metrics[MV_METRIC_MAPPED]);
    mv_json_set_number(object, "held_threads", figures->metrics[MV_METRIC_THREADS]);
    mv_json_set_number(object, "descriptors", figures->metrics[MV_METRIC_DESCRIPTORS]);
    JsonObject *by_kind = mv_json_set_object(object, "descriptors_by_kind");
    for (MtSiteKind kind = 0; kind < MT_SITE_KINDS; kind++) {
        if (mt_site_kind(kind)->unit == MT_UNIT_DESCRIPTORS)
            mv_json_set_number(by_kind, mt_site_kind(kind)->name, process->descriptors[kind]);
    }
    mv_json_set_number_or_null(object, "leaked_bytes", knows_leaked_bytes(process),
                               figures->metrics[MV_METRIC_LEAKED]);
    mv_json_set_number_or_null(object, "uncertain_bytes", process->leaks.scan != NULL,
                               process->leaks.bytes[MT_LEAK_INTERIOR]);
    mv_json_set_number_or_null(object, "growth_bytes_per_hour", process->growth.is_known,
                               figures->metrics[MV_METRIC_GROWTH]);
    mv_json_set_number(object, "cpu", figures->metrics[MV_METRIC_CPU]);
    json_object_set_boolean_member(object, "net_change", process->is_net_change);
}

static void set_sampling(JsonObject *process, const MvProcessInfo *info)
{
    if (!info->sample_bytes && !info->capped_tick) {
        json_object_set_null_member(process, "sampling");
        return;
    }
    JsonObject *object = mv_json_set_object(process, "sampling");
    json_object_set_string_member(object, "cause", info->capped_tick ? "memory_cap" : "request");
    mv_json_set_seconds(object, "since_seconds",
                        info->capped_tick ? info->capped_tick : info->start_tick);
    mv_json_set_number(object, "bytes", info->sample_bytes);
}

static void set_quality(JsonObject *object, const MvProcessResult *process, MvCapture *capture)
{
    mv_json_set_number(object, "lost_events", process->info.lost_events);
    mv_json_set_number(object, "unmatched_frees", process->info.unmatched_frees);
    mv_json_set_number(object, "failed_calls", process->info.failed_calls);
    mv_json_set_number(object, "untraced_children", process->info.untraced_children);
    json_object_set_boolean_member(object, "hidden_allocator", process->info.hidden_allocator);
    json_object_set_boolean_member(object, "began_late", process->info.began_late);
    json_object_set_boolean_member(object, "paused", process->was_paused);
    set_sampling(object, &process->info);
    json_object_set_double_member(object, "complete_stack_share",
                                  mv_figures_complete_share(&process->figures));
    json_object_set_double_member(object, "guessed_stack_share",
                                  mv_figures_guessed_share(&process->figures));
    JsonArray *breaks = mv_json_set_array(object, "stack_breaks");
    for (guint i = 0; i < process->breaks->len; i++) {
        const MvBreak *entry = &g_array_index(process->breaks, MvBreak, i);
        g_autofree char *module = mv_describe_module(capture, entry->module);
        JsonObject *item = mv_json_add_object(breaks);
        json_object_set_string_member(item, "module", module);
        mv_json_set_number(item, "allocations", entry->allocations);
    }
}

static void set_threads(JsonObject *object, const GArray *threads)
{
    JsonArray *array = mv_json_set_array(object, "threads");
    for (guint i = 0; i < threads->len; i++) {
        const MvThreadResult *entry = &g_array_index(threads, MvThreadResult, i);
        JsonObject *item = mv_json_add_object(array);
        mv_json_set_number(item, "tid", entry->thread.tid);
        json_object_set_string_member(item, "name", entry->thread.name);
        mv_json_set_number(item, "count", entry->thread.count);
        mv_json_set_number(item, "allocations", entry->allocations);
    }
}

void mv_write_json_report(const MvWriteOptions *what, FILE *out)
{
    const MvResult *result = what->result;
    g_autoptr(JsonObject) report = json_object_new();
    json_object_set_boolean_member(report, "complete", result->is_complete);
    json_object_set_boolean_member(report, "estimated", result->is_sampled);
    json_object_set_boolean_member(report, "approximate", result->is_approximate);
    mv_json_set_number(report, "missed_processes", result->missed_processes);
    mv_json_set_number(report, "lost_events", result->lost_events);
    mv_json_set_seconds(report, "from_seconds", result->from_tick);
    mv_json_set_seconds(report, "to_seconds", result->to_tick);
    JsonArray *notices = mv_json_set_array(report, "notices");
    for (guint i = 0; i < result->notices->len; i++)
        json_array_add_string_element(notices, result->notices->pdata[i]);
    g_autofree char *missed = mv_describe_missed(result);
    if (missed)
        json_array_add_string_element(notices, missed);
    mv_json_set_answer(report, result);
    mv_json_set_device(report, result);
    mv_json_set_common_findings(report, result);
    mv_json_set_nearest_limit(report, result);
    mv_json_set_events(report, result, what->limit);
    if (result->query.wants_histograms)
        mv_json_set_histograms(report, result);
    if (what->has_table && mv_describe_missing_metric(result, what->metric)) {
        json_object_set_null_member(report, "table");
    } else if (what->has_table) {
        g_autoptr(MvProfile) profile =
            mv_profile_new(what->result, what->metric, what->baseline, what->grouping);
        mv_json_set_table(report, profile, what->grouping, what->limit);
    }

    MvJsonStream stream = mv_json_stream_begin(report, "processes", MV_JSON_INDENTED, out);
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        g_autoptr(JsonObject) object = json_object_new();
        set_identity(object, &process->info);
        set_figures(object, process, !result->is_approximate);
        set_quality(object, process, result->capture);
        set_threads(object, process->threads);
        mv_json_set_measures(object, result, process->info.serial);
        mv_json_set_findings(object, process, result->frame_filter);
        mv_json_stream_add_object(&stream, object);
    }
    mv_json_stream_end(&stream, NULL);
}
