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
