#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

static const char *const reasons[] = {
    [MT_REASON_NONE] = N_("This is a snapshot, taken at %s."),
    [MT_REASON_TIMER] = N_("This is a snapshot, taken by the timer at %s."),
    [MT_REASON_LOW_MEMORY] = N_("This is a snapshot, taken at %s because memory ran low."),
    [MT_REASON_DEATH] = N_("This is a snapshot, taken at %s because a process died."),
    [MT_REASON_DUMP] = N_("This is a snapshot, taken on request at %s."),
    [MT_REASON_SHUTDOWN] = N_("This is a snapshot, taken at %s because the collector stopped."),
};

static const char *const series_titles[MT_SERIES_COUNT] = {
    [MT_SERIES_SLAB] = N_("slab that the kernel cannot reclaim (see /proc/slabinfo)"),
    [MT_SERIES_TMPFS] = N_("files in tmpfs, and other shared memory (see df and du)"),
    [MT_SERIES_ANONYMOUS] = N_("all processes together, so there may be more and more of them"),
    [MT_SERIES_KERNEL] = N_("kernel stacks, page tables and vmalloc"),
    [MT_SERIES_SWAP] = N_("swap in use"),
};

char *mv_format_wall_time(guint64 wall_ms)
{
    g_autoptr(GDateTime) time = wall_ms && wall_ms < (guint64)G_MAXINT64 / 1000
                                    ? g_date_time_new_from_unix_utc((gint64)(wall_ms / 1000))
                                    : NULL;
    return time ? g_date_time_format(time, "%Y-%m-%dT%H:%M:%SZ") : NULL;
}

char *mv_describe_snapshot(const MvResult *result)
{
    const MvDevice *device = &result->device;
    guint64 reason = device->snapshot_reason;
    if (!reason)
        return NULL;
    g_autofree char *wall = mv_format_wall_time(device->segment_wall_ms);
    g_autofree char *time = mv_format_time(device->segment_tick, MT_TICKS_PER_SECOND);
    g_autofree char *when =
        wall ? g_strdup_printf(_("%s (%s by the device’s clock)"), time, wall) : g_strdup(time);
    return g_strdup_printf(_(reasons[reason < G_N_ELEMENTS(reasons) ? reason : MT_REASON_NONE]),
                           when);
}

char *mv_describe_system(const MvDevice *device)
{
    g_autoptr(GString) text = g_string_new(device->os);
    g_autofree char *ram = mv_format_bytes(device->ram_bytes);
    if (*device->kernel)
        g_string_append_printf(g_string_append(text, text->len ? ", " : ""), _("kernel %s"),
                               device->kernel);
    if (device->ram_bytes)
        g_string_append_printf(g_string_append(text, text->len ? ", " : ""), _("%s of RAM"), ram);
    return text->len ? mv_make_printable(text->str) : NULL;
}

char *mv_describe_death(const MvProcessInfo *info)
{
    if (!info->ran_out_of_memory && info->end != MT_END_SIGNAL && info->end != MT_END_VANISHED)
        return NULL;
    g_autofree char *name = mv_describe_process(info);
    g_autofree char *time = mv_format_time(info->end_tick, MT_TICKS_PER_SECOND);
    g_autofree char *end = mv_describe_end(info);
    if (!info->ran_out_of_memory)
        return g_strdup_printf(_("%s ended at %s: %s."), name, time, end);
    return g_strdup_printf(_("The kernel’s OOM killer ended %s at %s, for lack of memory."), name,
                           time);
}

char *mv_describe_device_grower(const MvDeviceGrower *grower)
{
    if (grower->kind != MT_SERIES_PROCESS)
        return g_strdup(_(series_titles[grower->kind]));
    g_autofree char *name = mv_describe_process(
        &(MvProcessInfo){ .pid = grower->pid, .name = grower->name, .executable = "" });
    if (grower->serial)
        return g_strdup_printf(_("the RSS of %s"), name);
    return g_strdup_printf(grower->has_ended
                               ? _("the RSS of %s, which was not traced and has ended")
                               : _("the RSS of %s, which is not traced"),
                           name);
}

const char *mv_describe_how_to_trace(void)
{
    return _("To see what a process holds and where it allocates, use “memview attach”, or "
             "Processes in the window. It needs no restart.");
}

char *mv_describe_level_device(const MvResult *result)
{
    const MvDeviceGrower *unsteady = &result->device_growth.unsteady;
    if (unsteady->trend.gained_bytes) {
        g_autofree char *who = mv_describe_device_grower(unsteady);
        g_autofree char *rise = mv_format_bytes(unsteady->trend.gained_bytes);
        return g_strdup_printf(
            _("On the whole device nothing grows at a steady rate, but %s went to %s."), rise, who);
    }
    gboolean is_level = result->device_growth.is_known;
    for (guint i = 0; i < result->processes->len; i++)
        is_level &= !g_array_index(result->processes, MvProcessResult, i).growth.charged_per_hour;
    return is_level ? g_strdup(_("On the whole device, no process’s RSS keeps growing, nor does "
                                 "slab or tmpfs."))
                    : NULL;
}

static char *describe_ram(const MvLimit *limit, const char *time)
{
    g_autofree char *available = mv_format_bytes(limit->room);
    g_autofree char *profiler = mv_format_bytes(limit->profiler_bytes);
    if (!limit->profiler_bytes)
        return g_strdup_printf(
            _("At this rate the device runs out in about %s: it has %s available."), time,
            available);
    return g_strdup_printf(_("At this rate the device runs out in about %s: it has %s available, "
                             "and %s more without memtrace."),
                           time, available, profiler);
}

static char *describe_limit(const MvForecast *forecast, const char *time)
{
    /* Each takes the process, the time, the room and the limit. */
    static const char *const sentences[MT_LIMIT_KINDS] = {
        [MT_LIMIT_CGROUP_MEMORY] = N_(
            "At this rate the cgroup of %s runs out of memory in about %s: it has %s left of %s."),
        [MT_LIMIT_ADDRESS_SPACE] =
            N_("At this rate %s runs out of address space in about %s: it has %s left of %s."),
        [MT_LIMIT_DESCRIPTORS] =
            N_("At this rate %s runs out of descriptors in about %s: it has %s left of %s."),
        [MT_LIMIT_THREADS] =
            N_("At this rate %s runs out of threads in about %s: it has at most %s left of %s."),
        [MT_LIMIT_CGROUP_THREADS] = N_(
            "At this rate the cgroup of %s runs out of threads in about %s: it has %s left of %s."),
        [MT_LIMIT_AREAS] = N_("At this rate %s runs out of mappings (vm.max_map_count) in about "
                              "%s: it has %s left of %s."),
    };
    const MvLimit *limit = &forecast->limit;
    gboolean is_bytes =
        limit->kind == MT_LIMIT_CGROUP_MEMORY || limit->kind == MT_LIMIT_ADDRESS_SPACE;
    g_autofree char *name = mv_describe_process(forecast->process);
    g_autofree char *room = is_bytes ? mv_format_bytes(limit->room) : mv_format_count(limit->room);
    g_autofree char *most = is_bytes ? mv_format_bytes(limit->most) : mv_format_count(limit->most);
    GString *text = g_string_new(NULL);
    g_string_printf(text, _(sentences[limit->kind]), name, time, room, most);
    g_autofree char *profiler = mv_format_bytes(limit->profiler_bytes);
    if (limit->profiler_bytes)
        g_string_append_printf(g_string_append_c(text, ' '), _("Without memtrace it has %s more."),
                               profiler);
    return g_string_free(text, FALSE);
}

char *mv_describe_forecast(const MvResult *result)
{
    const MvForecast *forecast = &result->forecast;
    if (!forecast->ticks_left)
        return NULL;
    g_autofree char *time = mv_format_duration(forecast->ticks_left);
    g_autofree char *sentence =
        forecast->process ? describe_limit(forecast, time) : describe_ram(&forecast->limit, time);
    return forecast->is_idle
               ? g_strjoin(" ", sentence, _("That time counts only while the load is back."), NULL)
               : g_steal_pointer(&sentence);
}
