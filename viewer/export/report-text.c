#include "viewer/analysis/describe.h"
#include "viewer/analysis/text.h"
#include "viewer/export/findings-text.h"
#include "viewer/export/report-stacks.h"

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

static void write_heap(const MvProcessResult *process, FILE *out)
{
    const guint64 *metrics = process->figures.metrics;
    g_autofree char *peak = mv_format_bytes(metrics[MV_METRIC_PEAK]);
    g_autofree char *peak_time = mv_format_time(process->peak_tick, 10);
    write_field(out, _("Peak"), g_strdup_printf(_("%s at %s"), peak, peak_time));
    write_field(out, process->is_net_change ? _("Net change") : _("Not freed"),
                mv_format_blocks(metrics[MV_METRIC_LIVE], process->figures.live_blocks));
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

static void write_process(const MvProcessResult *process, MvCapture *capture, FILE *out)
{
    const MvProcessInfo *info = &process->info;
    g_autofree char *name = mv_describe_process(info);
    g_autofree char *arch = mv_make_printable(info->arch);
    g_autofree char *end = mv_describe_end(info);
    fprintf(out, "\n%s, %s, %s\n", name, arch, end);
    if (info->command_bytes)
        write_field(out, _("Command"), describe_command(info));
    if (info->hidden_allocator)
        write_field(out, _("Heap"), g_strdup(_("Cannot see this allocator")));
    if (!info->hidden_allocator || process->figures.metrics[MV_METRIC_ALLOCATIONS])
        write_heap(process, out);
    write_field(out, _("Mapped"), mv_format_bytes(process->figures.metrics[MV_METRIC_MAPPED]));
    write_stack_quality(process, capture, out);
    write_if_any(out, _("Lost events"), info->lost_events);
    write_if_any(out, _("Unmatched frees"), info->unmatched_frees);
    write_if_any(out, _("Failed calls"), info->failed_calls);
}

static int compare_peaks(gconstpointer a, gconstpointer b)
{
    guint64 left = (*(const MvProcessResult *const *)a)->figures.metrics[MV_METRIC_PEAK];
    guint64 right = (*(const MvProcessResult *const *)b)->figures.metrics[MV_METRIC_PEAK];
    return (left < right) - (left > right);
}

static void write_processes(const MvResult *result, MvResolver *resolver, FILE *out)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (guint i = 0; i < result->processes->len; i++)
        g_ptr_array_add(sorted, &g_array_index(result->processes, MvProcessResult, i));
    g_ptr_array_sort(sorted, compare_peaks);
    for (guint i = 0; i < MIN(sorted->len, MAX_DETAILED); i++) {
        mv_write_generations(sorted->pdata[i], result->marks, resolver, out);
        mv_write_residency(sorted->pdata[i], out);
    }
    for (guint i = 0; i < MIN(sorted->len, MAX_PROCESSES); i++)
        write_process(sorted->pdata[i], result->capture, out);
    if (sorted->len > MAX_PROCESSES) {
        guint rest = sorted->len - MAX_PROCESSES;
        fprintf(out,
                ngettext("\n%u process with a lower peak is not listed; --json has them all.\n",
                         "\n%u processes with lower peaks are not listed; --json has them all.\n",
                         rest),
                rest);
    }
}

/* Takes `lines`. */
static void write_warnings(GPtrArray *lines, FILE *out)
{
    for (guint i = 0; i < lines->len; i++) {
        fputs(i ? "" : "\n", out);
        fprintf(out, _("Warning: %s\n"), (const char *)lines->pdata[i]);
    }
    g_ptr_array_unref(lines);
}

static void write_everything(const MvResult *result, MvResolver *resolver, FILE *out)
{
    mv_write_leaks(result, resolver, out);
    mv_write_growth(result, resolver, out);
    mv_write_suppressed(result, out);
    write_processes(result, resolver, out);
    mv_write_heaviest_stacks(result, MV_METRIC_LIVE, 5, resolver, out);
    mv_write_heaviest_stacks(result, MV_METRIC_PEAK, 5, resolver, out);
    mv_write_heaviest_stacks(result, MV_METRIC_ALLOCATIONS, 3, resolver, out);
    mv_write_heaviest_stacks(result, MV_METRIC_TEMPORARY, 3, resolver, out);
    mv_write_heaviest_stacks(result, MV_METRIC_MAPPED, 3, resolver, out);
}

static void write_generation(const MvResult *result, MvResolver *resolver, FILE *out)
{
    const guint64 *metrics = result->figures.metrics;
    if (!metrics[MV_METRIC_LIVE] && !metrics[MV_METRIC_MAPPED])
        fprintf(out, "\n%s\n", _("Nothing from this generation is still held."));
    mv_write_heaviest_stacks(result, MV_METRIC_LIVE, 20, resolver, out);
    mv_write_heaviest_stacks(result, MV_METRIC_MAPPED, 5, resolver, out);
}

void mv_write_text_report(const MvResult *result, MvResolver *resolver, FILE *out)
{
    g_autofree char *range = mv_describe_range(result);
    g_autofree char *host = mv_make_printable(result->device.host);
    if (*host)
        fprintf(out, _("Memory on %s, from %s\n"), host, range);
    else
        fprintf(out, _("Memory from %s\n"), range);
    write_warnings(mv_describe_problems(result, FALSE), out);
    if (!result->processes->len) {
        fprintf(out, "\n%s\n",
                result->capture->processes->len || !result->is_complete
                    ? _("No process was traced in this time.")
                    : mv_describe_no_process());
    }
    if (result->query.generation)
        write_generation(result, resolver, out);
    else
        write_everything(result, resolver, out);
    write_warnings(mv_resolver_list_warnings(resolver), out);
}
