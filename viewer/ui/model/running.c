#include "viewer/ui/model/running.h"

#include "viewer/base/text.h"

#include <glib/gi18n.h>

static const struct {
    const char *state;
    const char *advice; /* Takes the name and the pid. */
} obstacles[MT_OBSTACLES] = {
    [MT_OBSTACLE_NONE] = { NULL, N_("%s (pid %lu) is not traced. Inspect shows what its heap holds "
                                    "now. Attach also shows which lines allocate from now on.") },
    [MT_OBSTACLE_OTHER_USER] = { N_("another user’s"),
                                 N_("%s (pid %lu) belongs to another user. Connect as that user or "
                                    "as root to inspect it or attach to it.") },
    [MT_OBSTACLE_DEBUGGER] = { N_("being debugged"),
                               N_("A debugger or a scan holds %s (pid %lu). It cannot be inspected "
                                  "or attached to until that lets go.") },
    [MT_OBSTACLE_STATIC] = { N_("static"), N_("%s (pid %lu) is a static program. It can be "
                                              "inspected, but not attached to.") },
};

static gboolean matches(const MvListedProcess *process, const char *search)
{
    g_autofree char *pid = g_strdup_printf("%lu", (gulong)process->pid);
    return strcasestr(process->name, search) || strcasestr(process->command, search) ||
           strcasestr(process->user, search) || g_str_has_prefix(pid, search);
}

static gboolean is_about(const MvDeviceGrower *grower, const MvListedProcess *process)
{
    return grower->kind == MT_SERIES_PROCESS && grower->pid == process->pid && !grower->has_ended;
}

static MvRunningRow make_row(const MvListedProcess *process, const MvResult *result)
{
    const MvDeviceGrowth *growth = &result->device_growth;
    MvRunningRow row = { .process = process };
    for (guint i = 0; growth->list && i < growth->list->len; i++) {
        const MvDeviceGrower *grower = &g_array_index(growth->list, MvDeviceGrower, i);
        if (is_about(grower, process))
            row.bytes_per_hour = grower->trend.bytes_per_hour;
    }
    if (is_about(&growth->unsteady, process))
        row.risen_bytes = growth->unsteady.trend.gained_bytes;
    /* What is known of its history is for the present, and so says nothing of a range. */
    if (growth->is_known && !mv_query_has_range(&result->query) &&
        process->watched_ticks > MT_GROWTH_MIN_TICKS)
        row.judged_ticks = process->watched_ticks;
    return row;
}

static int compare_rows(gconstpointer a, gconstpointer b)
{
    const MvRunningRow *left = a, *right = b;
    const guint64 keys[][2] = {
        { left->bytes_per_hour, right->bytes_per_hour },
        { left->risen_bytes, right->risen_bytes },
        { left->process->private_bytes, right->process->private_bytes },
        { right->process->pid, left->process->pid },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? 1 : -1;
    }
    return 0;
}

GArray *mv_rank_running(const GArray *processes, const MvResult *result, const char *search)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(MvRunningRow));
    for (guint i = 0; i < processes->len; i++) {
        const MvListedProcess *process = &g_array_index(processes, MvListedProcess, i);
        if (matches(process, search))
            g_array_append_vals(rows, (MvRunningRow[]){ make_row(process, result) }, 1);
    }
    g_array_sort(rows, compare_rows);
    return rows;
}

char *mv_running_row_describe_growth(const MvRunningRow *row)
{
    g_autofree char *amount =
        mv_format_bytes(row->bytes_per_hour ? row->bytes_per_hour : row->risen_bytes);
    if (row->bytes_per_hour)
        return g_strdup_printf(_("%s/h"), amount);
    if (row->risen_bytes)
        return g_strdup_printf(_("%s, not steadily"), amount);
    if (!row->process->watched_ticks)
        return g_strdup(_("not watched"));
    if (!row->judged_ticks)
        return g_strdup(_("not known yet"));
    g_autofree char *time = mv_format_time(row->judged_ticks, MT_TICKS_PER_SECOND);
    return g_strdup_printf(_("none steady in %s"), time);
}

const char *mv_listed_process_describe_state(const MvListedProcess *process)
{
    if (process->serial)
        return process->is_attached ? _("attached") : _("traced");
    return process->obstacle ? _(obstacles[process->obstacle].state) : NULL;
}

char *mv_listed_process_advise(const MvListedProcess *process)
{
    const char *advice =
        !process->serial ? _(obstacles[process->obstacle].advice)
        : process->is_attached
            ? _("%s (pid %lu) is traced. Detach stops that, and leaves it running.")
            : _("%s (pid %lu) has been traced from its start.");
    return g_strdup_printf(advice, process->name, (gulong)process->pid);
}
