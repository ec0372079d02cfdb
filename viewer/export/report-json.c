#include "viewer/export/export.h"

#include <json-glib/json-glib.h>

static const char *const origins[] = {
    [MT_ORIGIN_START] = "start",
    [MT_ORIGIN_FORK] = "fork",
    [MT_ORIGIN_EXEC] = "exec",
};

static const char *const ends[] = {
    [MT_END_RUNNING] = "running", [MT_END_EXIT] = "exit",         [MT_END_EXEC] = "exec",
    [MT_END_SIGNAL] = "signal",   [MT_END_VANISHED] = "vanished",
};

static void set_number(JsonObject *object, const char *name, guint64 value)
{
    json_object_set_int_member(object, name, (gint64)MIN(value, G_MAXINT64));
}

static void set_number_or_null(JsonObject *object, const char *name, gboolean is_known,
                               guint64 value)
{
    if (is_known)
        set_number(object, name, value);
    else
        json_object_set_null_member(object, name);
}

static JsonArray *add_array(JsonObject *object, const char *name)
{
    JsonArray *array = json_array_new();
    json_object_set_array_member(object, name, array);
    return array;
}

static JsonObject *add_object(JsonArray *array)
{
    JsonObject *object = json_object_new();
    json_array_add_object_element(array, object);
    return object;
}

static void set_identity(JsonObject *object, const MvProcessInfo *info)
{
    set_number(object, "pid", info->pid);
    json_object_set_string_member(object, "name", info->name);
    json_object_set_string_member(object, "arch", info->arch);
    set_number(object, "serial", info->serial);
    set_number_or_null(object, "parent", info->parent != 0, info->parent);
    json_object_set_string_member(object, "origin", origins[info->origin]);
    json_object_set_string_member(object, "executable", info->executable);
    JsonArray *command = add_array(object, "command");
    for (gsize at = 0; at < info->command_bytes; at += strlen(info->command + at) + 1)
        json_array_add_string_element(command, info->command + at);
    json_object_set_string_member(object, "end", ends[info->end]);
    set_number_or_null(object, "end_code", info->has_end_code, info->end_code);
    set_number(object, "folded_processes", info->folded);
}

static void set_figures(JsonObject *object, const MvProcessResult *process)
{
    const MvFigures *figures = &process->figures;
    set_number(object, "allocations", figures->metrics[MV_METRIC_ALLOCATIONS]);
    set_number(object, "frees", figures->frees);
    set_number(object, "temporary", figures->metrics[MV_METRIC_TEMPORARY]);
    set_number(object, "allocated_bytes", figures->metrics[MV_METRIC_ALLOCATED]);
    set_number(object, "peak_bytes", figures->metrics[MV_METRIC_PEAK]);
    set_number(object, "live_bytes", figures->metrics[MV_METRIC_LIVE]);
    set_number(object, "live_blocks", figures->live_blocks);
    set_number(object, "mapped_bytes", figures->metrics[MV_METRIC_MAPPED]);
    json_object_set_null_member(object, "leaked_bytes");
    json_object_set_boolean_member(object, "net_change", process->is_net_change);
}

static void set_quality(JsonObject *object, const MvProcessResult *process, MvCapture *capture)
{
    set_number(object, "lost_events", process->info.lost_events);
    set_number(object, "unmatched_frees", process->info.unmatched_frees);
    set_number(object, "failed_calls", process->info.failed_calls);
    set_number(object, "untraced_children", process->info.untraced_children);
    json_object_set_boolean_member(object, "hidden_allocator", process->info.hidden_allocator);
    json_object_set_double_member(object, "complete_stack_share",
                                  mv_figures_complete_share(&process->figures));
    json_object_set_double_member(object, "guessed_stack_share",
                                  mv_figures_guessed_share(&process->figures));
    JsonArray *breaks = add_array(object, "stack_breaks");
    for (guint i = 0; i < process->breaks->len; i++) {
        const MvBreak *entry = &g_array_index(process->breaks, MvBreak, i);
        g_autofree char *module = mv_describe_module(capture, entry->module);
        JsonObject *item = add_object(breaks);
        json_object_set_string_member(item, "module", module);
        set_number(item, "allocations", entry->allocations);
    }
}

static void set_threads(JsonObject *object, const GArray *threads)
{
    JsonArray *array = add_array(object, "threads");
    for (guint i = 0; i < threads->len; i++) {
        const MvThreadResult *entry = &g_array_index(threads, MvThreadResult, i);
        JsonObject *item = add_object(array);
        set_number(item, "tid", entry->thread.tid);
        json_object_set_string_member(item, "name", entry->thread.name);
        set_number(item, "count", entry->thread.count);
        set_number(item, "allocations", entry->allocations);
    }
}

/* JSON-GLib 1.6 lets U+001F through, which JSON forbids. */
static void print_json(const char *text, FILE *out)
{
    for (; *text; text++) {
        if (*text == '\x1f')
            fputs("\\u001f", out);
        else
            putc_unlocked(*text, out);
    }
    putc('\n', out);
}

void mv_write_json_report(const MvResult *result, FILE *out)
{
    g_autoptr(JsonObject) report = json_object_new();
    json_object_set_boolean_member(report, "complete", result->is_complete);
    set_number(report, "lost_events", result->lost_events);
    json_object_set_double_member(report, "from_seconds",
                                  (double)result->from_tick / MT_TICKS_PER_SECOND);
    json_object_set_double_member(report, "to_seconds",
                                  (double)result->to_tick / MT_TICKS_PER_SECOND);
    JsonArray *notices = add_array(report, "notices");
    for (guint i = 0; i < result->notices->len; i++)
        json_array_add_string_element(notices, result->notices->pdata[i]);

    JsonArray *processes = add_array(report, "processes");
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        JsonObject *object = add_object(processes);
        set_identity(object, &process->info);
        set_figures(object, process);
        set_quality(object, process, result->capture);
        set_threads(object, process->threads);
    }
    g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), report);
    g_autofree char *text = json_to_string(root, TRUE);
    print_json(text, out);
}
