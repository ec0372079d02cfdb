#include "viewer/analysis/profile/diff.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"
#include "viewer/report/json.h"
#include "viewer/report/report-stacks.h"

#include <glib/gi18n.h>

enum { MAX_LISTED = 20 };

static void write_values(MvMetric metric, const guint64 values[MV_SIDES], FILE *out)
{
    g_autofree char *size = mv_metric_format(metric, mv_change_size(values));
    g_autofree char *before = mv_metric_format(metric, values[MV_BEFORE]);
    g_autofree char *after = mv_metric_format(metric, values[MV_AFTER]);
    fprintf(out, _("%c%s, from %s to %s\n"), values[MV_AFTER] < values[MV_BEFORE] ? '-' : '+', size,
            before, after);
}

/* A group has no stack to tell what it is, so its holder has to. */
static void write_holder(const MvResult *result, const MvChange *change, FILE *out)
{
    if (change->frame_filter != result->frame_filter ||
        mv_nodes_get(result->capture->nodes, change->node)->how != MT_HOW_GROUP)
        return;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        g_autoptr(MvWhy) why = mv_holders_explain(&process->holders, &change->node, 1);
        const MvHolderPath *path = why ? &g_array_index(why->paths, MvHolderPath, 0) : NULL;
        guint64 leaked_bytes = 0;
        for (guint j = 0; j < process->leaks.list->len; j++) {
            const MvLeak *leak = &g_array_index(process->leaks.list, MvLeak, j);
            if (leak->node == change->node && leak->class != MT_LEAK_INTERIOR)
                leaked_bytes += leak->bytes;
        }
        g_autofree char *held = mv_format_bytes(path ? path->bytes : 0);
        g_autofree char *leaked = mv_format_bytes(leaked_bytes);
        g_autofree char *line = leaked_bytes > (path ? path->bytes : 0)
                                    ? g_strdup_printf(_("Leaked %s"), leaked)
                                : path ? g_strdup_printf(_("Held by %s → %s"), path->text, held)
                                       : NULL;
        if (line)
            fprintf(out, "      %s\n", line);
    }
}

void mv_write_text_diff(const MvWriteOptions *what, FILE *out)
{
    MvResult *before = what->baseline, *after = what->result;
    MvMetric metric = what->metric;
    g_autoptr(MvProfile) profile = mv_profile_new(after, metric, before, MV_BY_FUNCTION);
    g_autoptr(GArray) changes = mv_diff(profile);
    fprintf(out, "%s: ", mv_result_metric_title(after, metric));
    write_values(metric,
                 (guint64[]){ before->figures.metrics[metric], after->figures.metrics[metric] },
                 out);
    if (!changes->len)
        fprintf(out, "\n%s\n", _("No stack differs."));
    for (guint i = 0; i < MIN(changes->len, MAX_LISTED); i++) {
        const MvChange *change = &g_array_index(changes, MvChange, i);
        fprintf(out, "\n  %u. ", i + 1);
        write_values(metric, change->values, out);
        mv_write_stack(change->node, change->frame_filter, out);
        write_holder(after, change, out);
    }
    if (changes->len > MAX_LISTED) {
        guint rest = changes->len - MAX_LISTED;
        fprintf(out,
                ngettext("\n%u smaller change is not listed; --json has all.\n",
                         "\n%u smaller changes are not listed; --json has all.\n", rest),
                rest);
    }
}

static void set_values(JsonObject *object, const guint64 values[MV_SIDES])
{
    gint64 size = (gint64)MIN(mv_change_size(values), G_MAXINT64);
    mv_json_set_number(object, "before", values[MV_BEFORE]);
    mv_json_set_number(object, "after", values[MV_AFTER]);
    json_object_set_int_member(object, "change",
                               values[MV_AFTER] < values[MV_BEFORE] ? -size : size);
}

void mv_write_json_diff(const MvWriteOptions *what, FILE *out)
{
    MvResult *before = what->baseline, *after = what->result;
    MvMetric metric = what->metric;
    g_autoptr(MvProfile) profile = mv_profile_new(after, metric, before, MV_BY_FUNCTION);
    g_autoptr(GArray) changes = mv_diff(profile);
    g_autoptr(JsonObject) diff = json_object_new();
    json_object_set_string_member(diff, "metric", mv_result_metric_name(after, metric));
    set_values(diff,
               (guint64[]){ before->figures.metrics[metric], after->figures.metrics[metric] });
    MvJsonStream stream = mv_json_stream_begin(diff, "stacks", MV_JSON_INDENTED, out);
    for (guint i = 0; i < changes->len; i++) {
        const MvChange *change = &g_array_index(changes, MvChange, i);
        g_autoptr(JsonObject) object = json_object_new();
        set_values(object, change->values);
        mv_json_set_stack(object, change->node, change->frame_filter);
        mv_json_stream_add_object(&stream, object);
    }
    mv_json_stream_end(&stream, NULL);
}
