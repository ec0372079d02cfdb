#include "viewer/report/events.h"

#include "viewer/base/text.h"
#include "viewer/report/histograms.h"
#include "viewer/report/table.h"

#include <glib/gi18n.h>

enum { AMOUNT_COLUMNS = 18, NAME_COLUMNS = 24, SHARE_COLUMNS = 6 };

static const char *const targets[] = {
    [MT_TARGET_TRACED] = "traced",
    [MT_TARGET_PID] = "pid",
    [MT_TARGET_SYSTEM] = "system",
};

/* For how long the event ran within the range. */
static guint64 measure_ticks(const MvResult *result, const MvPerfInfo *info)
{
    guint64 from = MAX(result->from_tick, info->start_tick);
    guint64 to = info->end_tick ? MIN(result->to_tick, info->end_tick) : result->to_tick;
    return to > from ? to - from : 0;
}

static double find_running_share(const MvPerfInfo *info)
{
    return info->running_ns < info->enabled_ns ? (double)info->running_ns / (double)info->enabled_ns
                                               : 1;
}

static void write_rate(const MvEventResult *event, guint64 ticks, FILE *out)
{
    double rate = (double)event->count * MT_TICKS_PER_SECOND / (double)MAX(ticks, 1);
    g_autofree char *amount = mv_format_amount(&event->info, (guint64)MIN(rate + 0.5, 0x1p62));
    if (mv_perf_is_clock(&event->info))
        fprintf(out, _("%.2f cores"), rate / 1e9);
    else if (rate < 100 && !*event->info.unit)
        fprintf(out, _("%.1f a second"), rate * event->info.scale);
    else
        fprintf(out, _("%s a second"), amount);
}

static void write_event(const MvResult *result, const MvEventResult *event, FILE *out)
{
    const MvPerfInfo *info = &event->info;
    gboolean is_refused = (info->flags & MT_PERF_FLAG_REFUSED) != 0;
    g_autofree char *amount = mv_format_amount(info, event->count);
    mv_write_cell(is_refused ? _("refused") : amount, AMOUNT_COLUMNS, out);
    fprintf(out, "  %-*s", is_refused ? 0 : NAME_COLUMNS, event->name);
    if (!is_refused) {
        putc(' ', out);
        write_rate(event, measure_ticks(result, info), out);
    }
    g_autofree char *samples = mv_format_count(event->samples);
    g_autofree char *share = mv_format_share(find_running_share(info));
    if (info->target == MT_TARGET_SYSTEM)
        fputs(_(", on the whole device"), out);
    if (info->flags & MT_PERF_FLAG_USER_ONLY)
        fputs(_(", outside the kernel"), out);
    if (event->samples)
        fprintf(out, ngettext(", %s sample", ", %s samples", event->samples), samples);
    if (find_running_share(info) < 1)
        fprintf(out, _(", estimated from %s of the time"), share);
    putc('\n', out);
}

void mv_write_keys(const MvEventResult *event, guint limit, FILE *out)
{
    if (!event->keys || !event->keys->len)
        return;
    const MvKeyResult *keys = (const MvKeyResult *)event->keys->data;
    gboolean is_histogram = event->info.key_form == MT_KEY_BUCKET;
    guint count = limit && !is_histogram ? MIN(limit, event->keys->len) : event->keys->len;
    guint64 highest = 0;
    for (guint i = 0; i < count; i++)
        highest = MAX(highest, keys[i].weight);
    g_autofree char *field = mv_make_printable(event->info.field);
    fprintf(out, _("\n%s, by %s\n"), event->name, field);
    for (guint i = 0; i < count; i++) {
        g_autofree char *amount = mv_format_amount(&event->info, keys[i].weight);
        g_autofree char *share =
            mv_format_share((double)keys[i].weight / (double)MAX(event->weight, 1));
        mv_write_cell(amount, AMOUNT_COLUMNS, out);
        mv_write_cell(share, SHARE_COLUMNS, out);
        if (is_histogram) {
            mv_write_cell(keys[i].label, NAME_COLUMNS, out);
            mv_write_bar(keys[i].weight, highest, out);
        } else {
            fprintf(out, "  %s\n", keys[i].label);
        }
    }
    guint rest = event->keys->len - count;
    if (rest) {
        fprintf(out,
                ngettext("\n  %u more row is not listed; --limit 0 lists all.\n",
                         "\n  %u more rows are not listed; --limit 0 lists all.\n", rest),
                rest);
    }
}

void mv_write_events(const MvResult *result, guint limit, FILE *out)
{
    for (guint i = 0; i < result->events->len; i++)
        write_event(result, &g_array_index(result->events, MvEventResult, i), out);
    for (guint i = 0; i < result->events->len; i++)
        mv_write_keys(&g_array_index(result->events, MvEventResult, i), limit, out);
}

static void set_keys(JsonObject *object, const MvEventResult *event, guint limit)
{
    mv_json_set_text_or_null(object, "field", event->keys ? event->info.field : NULL);
    JsonArray *array = mv_json_set_array(object, "keys");
    for (guint i = 0; event->keys && i < event->keys->len && (!limit || i < limit); i++) {
        const MvKeyResult *key = &g_array_index(event->keys, MvKeyResult, i);
        JsonObject *item = mv_json_add_object(array);
        json_object_set_string_member(item, "key", key->label);
        mv_json_set_number_or_null(
            item, "min", event->info.key_form == MT_KEY_BUCKET && key->number != G_MAXUINT64,
            key->number);
        mv_json_set_number(item, "samples", key->samples);
        mv_json_set_number(item, "weight", key->weight);
    }
}

void mv_json_set_events(JsonObject *report, const MvResult *result, guint limit)
{
    JsonArray *array = mv_json_set_array(report, "events");
    for (guint i = 0; i < result->events->len; i++) {
        const MvEventResult *event = &g_array_index(result->events, MvEventResult, i);
        const MvPerfInfo *info = &event->info;
        JsonObject *object = mv_json_add_object(array);
        json_object_set_string_member(object, "name", info->name);
        json_object_set_string_member(object, "source", info->source);
        mv_json_set_text_or_null(
            object, "target", info->target < G_N_ELEMENTS(targets) ? targets[info->target] : NULL);
        json_object_set_string_member(object, "unit", info->unit);
        json_object_set_double_member(object, "scale", info->scale);
        mv_json_set_number_or_null(object, "count", !(info->flags & MT_PERF_FLAG_REFUSED),
                                   event->count);
        mv_json_set_seconds(object, "seconds", measure_ticks(result, info));
        json_object_set_double_member(object, "running_share", find_running_share(info));
        json_object_set_boolean_member(object, "user_only",
                                       (info->flags & MT_PERF_FLAG_USER_ONLY) != 0);
        mv_json_set_number_or_null(object, "samples", mv_perf_has_samples(info), event->samples);
        mv_json_set_number(object, "weight", event->weight);
        mv_json_set_number(object, "lost_samples", info->lost_samples);
        mv_json_set_number(object, "throttles", info->throttles);
        json_object_set_double_member(
            object, "complete_stack_share",
            event->samples ? (double)event->complete_samples / (double)event->samples : 1);
        mv_json_set_text_or_null(object, "remark", *info->remark ? info->remark : NULL);
        set_keys(object, event, limit);
    }
}
