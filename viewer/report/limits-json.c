#include "viewer/report/limits-json.h"

enum { MAX_POINTS = 100 };

void mv_json_set_nearest_limit(JsonObject *report, const MvResult *result)
{
    static const char *const kinds[MT_LIMIT_KINDS] = {
        [MT_LIMIT_RAM] = "ram",
        [MT_LIMIT_CGROUP_MEMORY] = "cgroup_memory",
        [MT_LIMIT_ADDRESS_SPACE] = "address_space",
        [MT_LIMIT_DESCRIPTORS] = "descriptors",
        [MT_LIMIT_THREADS] = "threads",
        [MT_LIMIT_CGROUP_THREADS] = "cgroup_threads",
        [MT_LIMIT_AREAS] = "mappings",
    };
    const MvForecast *forecast = &result->forecast;
    if (!forecast->ticks_left) {
        json_object_set_null_member(report, "limit");
        return;
    }
    JsonObject *object = mv_json_set_object(report, "limit");
    json_object_set_string_member(object, "kind", kinds[forecast->limit.kind]);
    mv_json_set_number_or_null(object, "serial", forecast->process != NULL,
                               forecast->process ? forecast->process->serial : 0);
    mv_json_set_number_or_null(object, "size", forecast->limit.most != 0, forecast->limit.most);
    mv_json_set_number(object, "room", forecast->limit.room);
    mv_json_set_number(object, "profiler_bytes", forecast->limit.profiler_bytes);
    mv_json_set_number(object, "per_hour", forecast->per_hour);
    json_object_set_boolean_member(object, "idle", forecast->is_idle);
}

static void set_measure(JsonObject *object, const char *name, guint64 plus_one)
{
    mv_json_set_number_or_null(object, name, plus_one != 0, plus_one - 1);
}

static void set_counts(JsonObject *object, const MvMemorySample *sample)
{
    set_measure(object, "descriptor_count", sample->descriptors);
    set_measure(object, "thread_count", sample->threads);
}

void mv_json_set_measures(JsonObject *object, const MvResult *result, guint64 serial)
{
    const GArray *samples = mv_capture_get_process(result->capture, serial)->samples;
    const MvMemorySample *all = (const MvMemorySample *)samples->data;
    guint first = 0, end = samples->len;
    while (end && all[end - 1].tick >= result->query.to_tick)
        end--;
    while (first + 1 < end && all[first + 1].tick <= result->from_tick)
        first++;
    const MvMemorySample latest = end ? all[end - 1] : (MvMemorySample){ 0 };
    set_measure(object, "charged_bytes", latest.charged_bytes);
    set_counts(object, &latest);

    JsonArray *history = mv_json_set_array(object, "count_history");
    MvMemorySample shown = { 0 };
    for (guint i = first; i < end; i++) {
        gboolean is_too_soon =
            shown.tick && i + 1 < end &&
            all[i].tick - shown.tick <= (latest.tick - all[first].tick) / (MAX_POINTS - 2);
        if (is_too_soon ||
            (all[i].descriptors == shown.descriptors && all[i].threads == shown.threads))
            continue;
        shown = all[i];
        JsonObject *point = mv_json_add_object(history);
        mv_json_set_seconds(point, "seconds", shown.tick);
        set_counts(point, &shown);
    }
}
