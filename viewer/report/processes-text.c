/* The text report's part on each process. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/base/order.h"
#include "viewer/base/text.h"
#include "viewer/report/findings-text.h"

#include <glib/gi18n.h>

enum {
    MAX_PROCESSES = 10,
    MAX_DETAILED = 3,
    MAX_BREAKS = 5,
    MAX_COMMAND_CHARACTERS = 200,
    LABEL_COLUMNS = 17
};

/* Takes `value`. */
static void write_field(FILE *out, const char *label, char *value)
{
    int padding = MAX(LABEL_COLUMNS - (int)g_utf8_strlen(label, -1), 1);
    fprintf(out, "  %s%*s%s\n", label, padding, "", value);
    g_free(value);
}

static char *describe_command(const MvProcessInfo *info)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (gsize at = 0; at < info->command_bytes; at += strlen(info->command + at) + 1)
        g_string_append_printf(line, "%s%s", at ? " " : "", info->command + at);
    if (g_utf8_strlen(line->str, -1) > MAX_COMMAND_CHARACTERS) {
        g_string_truncate(line,
                          g_utf8_offset_to_pointer(line->str, MAX_COMMAND_CHARACTERS) - line->str);
        g_string_append(line, "…");
    }
    return mv_make_printable(line->str);
}

static void write_heap(const MvProcessResult *process, const MvResult *result, FILE *out)
{
    const guint64 *metrics = process->figures.metrics;
    g_autofree char *peak = mv_format_bytes(metrics[MV_METRIC_PEAK]);
    g_autofree char *peak_time = mv_format_time(process->peak_tick, 10);
    if (!mv_describe_missing_metric(result, MV_METRIC_LIVE)) {
        if (!process->info.is_inspected)
            write_field(out, _("Peak"), g_strdup_printf(_("%s at %s"), peak, peak_time));
        write_field(out, process->is_net_change ? _("Net change") : _("Not freed"),
                    mv_format_blocks(metrics[MV_METRIC_LIVE], process->figures.live_blocks));
    }
    if (result->is_approximate || process->info.is_inspected)
        return;
    write_field(out, _("Allocated"), mv_format_bytes(metrics[MV_METRIC_ALLOCATED]));
    write_field(out, _("Allocations"), mv_format_count(metrics[MV_METRIC_ALLOCATIONS]));
    write_field(out, _("Temporary"), mv_format_count(metrics[MV_METRIC_TEMPORARY]));
    write_field(out, _("Frees"), mv_format_count(process->figures.frees));
}

static void write_stack_quality(const MvProcessResult *process, MvCapture *capture, FILE *out)
{
    const MvFigures *figures = &process->figures;
    guint64 allocations = figures->metrics[MV_METRIC_ALLOCATIONS];
    if (!allocations)
        return;
    write_field(out, _("Complete stacks"), mv_format_share(mv_figures_complete_share(figures)));
    if (figures->guessed_allocations)
        write_field(out, _("Guessed stacks"), mv_format_share(mv_figures_guessed_share(figures)));
    for (guint i = 0; i < MIN(process->breaks->len, MAX_BREAKS); i++) {
        const MvBreak *entry = &g_array_index(process->breaks, MvBreak, i);
        g_autofree char *module = mv_describe_module(capture, entry->module);
        g_autofree char *share = mv_format_share((double)entry->allocations / (double)allocations);
        write_field(out, i ? "" : _("Stacks break in"), g_strdup_printf("%s (%s)", module, share));
    }
}

static void write_if_any(FILE *out, const char *label, guint64 count)
{
    if (count)
        write_field(out, label, mv_format_count(count));
}

static void write_process(const MvProcessResult *process, const MvResult *result, FILE *out)
{
    const MvProcessInfo *info = &process->info;
    g_autofree char *name = mv_describe_process(info);
    g_autofree char *arch = mv_make_printable(info->arch);
    g_autofree char *end = mv_describe_end(info);
    fprintf(out, "\n%s, %s, %s\n", name, arch, end);
    if (info->command_bytes)
        write_field(out, _("Command"), describe_command(info));
    if (result->cpu)
        write_field(out, _("CPU"),
                    mv_format_share((double)process->figures.metrics[MV_METRIC_CPU] /
                                    (double)MAX(result->figures.metrics[MV_METRIC_CPU], 1)));
    if (info->lacks_shim)
        return;
    if (info->hidden_allocator)
        write_field(out, _("Heap"), g_strdup(_("Cannot see this allocator")));
    if (!info->hidden_allocator || process->figures.metrics[MV_METRIC_ALLOCATIONS])
        write_heap(process, result, out);
    if (!mv_describe_missing_metric(result, MV_METRIC_MAPPED))
        write_field(out, _("Mapped"), mv_format_bytes(process->figures.metrics[MV_METRIC_MAPPED]));
    if (process->figures.metrics[MV_METRIC_POOL])
        write_field(out, _("In pools"),
                    mv_format_blocks(process->figures.metrics[MV_METRIC_POOL],
                                     process->figures.pool_blocks));
    write_if_any(out, _("Descriptors"), process->figures.metrics[MV_METRIC_DESCRIPTORS]);
    write_if_any(out, _("Threads held"), process->figures.metrics[MV_METRIC_THREADS]);
    write_stack_quality(process, result->capture, out);
    write_if_any(out, _("Lost events"), info->lost_events);
    write_if_any(out, _("Unmatched frees"), info->unmatched_frees);
    write_if_any(out, _("Failed calls"), info->failed_calls);
}

static int compare_peaks(gconstpointer a, gconstpointer b)
{
    const MvProcessResult *first = *(const MvProcessResult *const *)a;
    const MvProcessResult *second = *(const MvProcessResult *const *)b;
    const guint64 *left = first->figures.metrics, *right = second->figures.metrics;
    int order = mv_ascending(first->has_handed_over, second->has_handed_over);
    order = order ? order : mv_descending(left[MV_METRIC_PEAK], right[MV_METRIC_PEAK]);
    return order ? order : mv_descending(left[MV_METRIC_CPU], right[MV_METRIC_CPU]);
}

void mv_write_processes(const MvResult *result, FILE *out)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (guint i = 0; i < result->processes->len; i++)
        g_ptr_array_add(sorted, &g_array_index(result->processes, MvProcessResult, i));
    g_ptr_array_sort(sorted, compare_peaks);
    for (guint i = 0; i < MIN(sorted->len, MAX_DETAILED); i++) {
        mv_write_generations(sorted->pdata[i], result->marks, result->frame_filter, out);
        mv_write_residency(sorted->pdata[i], out);
    }
    for (guint i = 0; i < MIN(sorted->len, MAX_PROCESSES); i++)
        write_process(sorted->pdata[i], result, out);
    if (sorted->len > MAX_PROCESSES) {
        guint rest = sorted->len - MAX_PROCESSES;
        fprintf(out,
                ngettext("\n%u process with a lower peak is not listed; --json has them all.\n",
                         "\n%u processes with lower peaks are not listed; --json has them all.\n",
                         rest),
                rest);
    }
}
