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

static const MvDeviceGrower *find_process(const GArray *growers, guint64 pid)
{
    for (guint i = 0; growers && i < growers->len; i++) {
        const MvDeviceGrower *grower = &g_array_index(growers, MvDeviceGrower, i);
        if (grower->kind == MT_SERIES_PROCESS && grower->pid == pid && !grower->has_ended)
            return grower;
    }
    return NULL;
}

static MvRunningRow make_row(const MvListedProcess *process, const MvDeviceGrowth *growth)
{
    const MvDeviceGrower *steady = find_process(growth->list, process->pid);
    const MvDeviceGrower *other = find_process(growth->others, process->pid);
    return (MvRunningRow){
        .process = process,
        .bytes_per_hour = steady ? steady->trend.bytes_per_hour : 0,
        .risen_bytes = other ? other->trend.gained_bytes : 0,
        .judged_ticks = other ? other->end_tick - other->trend.since_tick : 0,
    };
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

GArray *mv_rank_running(const GArray *processes, const MvDeviceGrowth *growth, const char *search)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(MvRunningRow));
    for (guint i = 0; i < processes->len; i++) {
        const MvListedProcess *process = &g_array_index(processes, MvListedProcess, i);
        if (matches(process, search))
            g_array_append_vals(rows, (MvRunningRow[]){ make_row(process, growth) }, 1);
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
    if (!row->process->is_watched)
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
