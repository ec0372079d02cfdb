#include "viewer/report/device.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/link/snapshots.h"
#include "viewer/report/findings-json.h"

#include "viewer/base/text.h"
#include <glib/gi18n.h>

enum { MAX_DEATHS = 3, MAX_TEXT_GROWERS = 10 };

static const char *const kinds[MT_SERIES_COUNT] = {
    [MT_SERIES_PROCESS] = "process",       [MT_SERIES_AVAILABLE] = "available",
    [MT_SERIES_PAGE_CACHE] = "page_cache", [MT_SERIES_SLAB] = "slab",
    [MT_SERIES_TMPFS] = "tmpfs",           [MT_SERIES_ANONYMOUS] = "anonymous",
    [MT_SERIES_KERNEL] = "kernel",         [MT_SERIES_SWAP] = "swap",
    [MT_SERIES_PROFILER] = "profiler",
};

/* Takes `line`, which may be NULL. */
static gboolean write_line(char *line, FILE *out)
{
    if (!line)
        return FALSE;
    fprintf(out, "%s\n", line);
    g_free(line);
    return TRUE;
}

guint mv_write_circumstances(const MvResult *result, FILE *out)
{
    g_autofree char *system = mv_describe_system(&result->device);
    guint lines = write_line(mv_describe_snapshot(result), out);
    if (lines && system)
        lines += fprintf(out, _("Device: %s\n"), system) > 0;
    guint starved = 0, killed = 0;
    for (guint i = result->processes->len; i--;) {
        const MvProcessInfo *info = &g_array_index(result->processes, MvProcessResult, i).info;
        guint *count = info->ran_out_of_memory ? &starved : &killed;
        if (*count < MAX_DEATHS)
            *count += write_line(mv_describe_death(info), out);
    }
    return lines + starved + killed;
}

void mv_write_device_growth(const MvResult *result, FILE *out)
{
    const GArray *list = result->device_growth.list;
    if (!list->len) {
        g_autofree char *level = mv_describe_level_device(result);
        if (level)
            fprintf(out, "\n%s\n", level);
        return;
    }
    fprintf(out, "\n%s\n", _("Growth on the whole device"));
    gboolean has_untraced = FALSE;
    for (guint i = 0; i < MIN(list->len, MAX_TEXT_GROWERS); i++) {
        const MvDeviceGrower *grower = &g_array_index(list, MvDeviceGrower, i);
        g_autofree char *rate = mv_metric_format(MV_METRIC_GROWTH, grower->trend.bytes_per_hour);
        g_autofree char *who = mv_describe_device_grower(grower);
        g_autofree char *rises = mv_describe_rises(&grower->trend);
        fprintf(out, "\n  %u. %s: %s\n     %s\n", i + 1, rate, who, rises);
        has_untraced |= grower->kind == MT_SERIES_PROCESS && !grower->serial;
    }
    if (has_untraced)
        fprintf(out, "\n  %s\n", mv_describe_how_to_trace());
}

static void set_text(JsonObject *object, const char *name, const char *text)
{
    mv_json_set_text_or_null(object, name, text && *text ? text : NULL);
}

static void set_snapshot(JsonObject *report, const MvDevice *device)
{
    if (!device->snapshot_reason) {
        json_object_set_null_member(report, "snapshot");
        return;
    }
    g_autofree char *time = mv_format_wall_time(device->segment_wall_ms);
    JsonObject *object = mv_json_set_object(report, "snapshot");
    json_object_set_string_member(object, "reason",
                                  mv_snapshot_reason_name(device->snapshot_reason));
    mv_json_set_seconds(object, "seconds", device->segment_tick);
    set_text(object, "time", time);
}

static void set_growers(JsonObject *device, const MvDeviceGrowth *growth)
{
    if (!growth->is_known) {
        json_object_set_null_member(device, "growers");
        return;
    }
    JsonArray *array = mv_json_set_array(device, "growers");
    for (guint i = 0; i < growth->list->len; i++) {
        const MvDeviceGrower *grower = &g_array_index(growth->list, MvDeviceGrower, i);
        JsonObject *object = mv_json_add_object(array);
        json_object_set_string_member(object, "kind", kinds[grower->kind]);
        mv_json_set_number_or_null(object, "pid", grower->kind == MT_SERIES_PROCESS, grower->pid);
        set_text(object, "name", grower->name);
        mv_json_set_number_or_null(object, "serial", grower->serial != 0, grower->serial);
        json_object_set_boolean_member(object, "ended", grower->has_ended);
        mv_json_set_trend(object, &grower->trend);
    }
}

void mv_json_set_device(JsonObject *report, const MvResult *result)
{
    set_snapshot(report, &result->device);
    JsonObject *device = mv_json_set_object(report, "device");
    set_text(device, "host", result->device.host);
    set_text(device, "kernel", result->device.kernel);
    set_text(device, "os", result->device.os);
    mv_json_set_number_or_null(device, "ram_bytes", result->device.ram_bytes != 0,
                               result->device.ram_bytes);
    for (MtSeriesKind kind = MT_SERIES_PAGE_CACHE; kind < MT_SERIES_PROFILER; kind++) {
        g_autofree char *name = g_strconcat(kinds[kind], "_bytes", NULL);
        mv_json_set_number_or_null(device, name, result->device_growth.tick != 0,
                                   result->device_growth.bytes[kind]);
    }
    set_growers(device, &result->device_growth);
}
