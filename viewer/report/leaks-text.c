#include "viewer/analysis/describe/describe-findings.h"
#include "viewer/analysis/describe/describe.h"
#include "viewer/base/order.h"
#include "viewer/base/text.h"
#include "viewer/report/findings-text.h"
#include "viewer/report/report-stacks.h"

#include <glib/gi18n.h>

enum { MAX_PROCESSES = 10, MAX_OWNERS = 10, MAX_HELD = 3 };

static void write_preview(const MvLeakRow *row, FILE *out)
{
    g_autofree char *text = mv_describe_preview(row);
    if (text)
        fprintf(out, "     %s \"%s\"\n", _("One starts with"), text);
}

static void write_owner(const MvLeak *owner, guint rank, const MvFrameFilter *frame_filter,
                        FILE *out)
{
    g_autofree char *own = mv_format_blocks(owner->bytes, owner->blocks);
    g_autofree char *held = mv_format_blocks(owner->held_bytes, owner->held_blocks);
    fprintf(out, "\n  %u. ", rank);
    if (owner->held_count)
        fprintf(out, _("%s, holding another %s\n"), own, held);
    else
        fprintf(out, "%s\n", own);
    mv_write_stack(owner->node, frame_filter, out);
    write_preview(owner->example, out);
    for (guint i = 1; i <= MIN(owner->held_count, MAX_HELD); i++) {
        g_autofree char *part = mv_format_blocks(owner[i].bytes, owner[i].blocks);
        fputs("     ", out);
        if (owner[i].node == owner->node) {
            fprintf(out, _("Holds %s from the same stack\n"), part);
            continue;
        }
        fprintf(out, _("Holds %s from\n"), part);
        mv_write_stack(owner[i].node, frame_filter, out);
        write_preview(owner[i].example, out);
    }
    if (owner->held_count > MAX_HELD) {
        guint rest = owner->held_count - MAX_HELD;
        fputs("     ", out);
        fprintf(out,
                ngettext("Holds blocks from %u more stack\n", "Holds blocks from %u more stacks\n",
                         rest),
                rest);
    }
}

static void write_owners(const GArray *list, const MvFrameFilter *frame_filter, FILE *out)
{
    guint rank = 0;
    for (guint i = 0; i < list->len; i++) {
        const MvLeak *leak = &g_array_index(list, MvLeak, i);
        if (leak->class == MT_LEAK_DIRECT && ++rank <= MAX_OWNERS)
            write_owner(leak, rank, frame_filter, out);
    }
    if (rank > MAX_OWNERS) {
        fprintf(out,
                ngettext("\n  %u smaller leak is not listed; export --metric leaked has all.\n",
                         "\n  %u smaller leaks are not listed; export --metric leaked has all.\n",
                         rank - MAX_OWNERS),
                rank - MAX_OWNERS);
    }
}

static void write_scan(const MvLeaks *leaks, FILE *out)
{
    const MvScan *scan = leaks->scan;
    g_autofree char *sentence = mv_describe_scan(scan);
    fprintf(out, "  %s\n", sentence);
    if (scan->threads_ran) {
        fprintf(out, "  %s\n",
                _("Other threads could not be stopped, so a block that one was moving may show."));
    }
}

static void write_lower_bound(const char *name, const char *total, const MvScan *scan, FILE *out)
{
    if (!total)
        fprintf(out, _("\nLeaked in %s: not known\n"), name);
    else if (scan->is_estimate)
        fprintf(out, _("\nLeaked in %s: at least an estimated %s\n"), name, total);
    else
        fprintf(out, _("\nLeaked in %s: at least %s\n"), name, total);
    fprintf(
        out, "  %s\n",
        _("The scan did not know every block, and misses leaks that unknown memory points to."));
}

static void write_process(const MvProcessResult *process, const MvFrameFilter *frame_filter,
                          FILE *out)
{
    const MvLeaks *leaks = &process->leaks;
    g_autofree char *name = mv_describe_process(&process->info);
    guint64 blocks = leaks->blocks[MT_LEAK_DIRECT] + leaks->blocks[MT_LEAK_INDIRECT];
    g_autofree char *total = mv_format_blocks(process->figures.metrics[MV_METRIC_LEAKED], blocks);
    guint64 uncertain_blocks = leaks->blocks[MT_LEAK_INTERIOR];
    g_autofree char *uncertain = mv_format_blocks(leaks->bytes[MT_LEAK_INTERIOR], uncertain_blocks);
    if (leaks->scan->is_lower_bound)
        write_lower_bound(name, blocks ? total : NULL, leaks->scan, out);
    else if (blocks && uncertain_blocks)
        fprintf(out, _("\nLeaked in %s: %s that nothing can reach; %s uncertain\n"), name, total,
                uncertain);
    else if (blocks)
        fprintf(out, _("\nLeaked in %s: %s that nothing can reach\n"), name, total);
    else if (uncertain_blocks)
        fprintf(out, _("\nLeaked in %s: nothing for certain; %s uncertain\n"), name, uncertain);
    else
        fprintf(out, _("\nLeaked in %s: nothing\n"), name);
    write_scan(leaks, out);
    write_owners(leaks->list, frame_filter, out);
}

static int compare_leaked(gconstpointer a, gconstpointer b)
{
    return mv_descending((*(const MvProcessResult *const *)a)->figures.metrics[MV_METRIC_LEAKED],
                         (*(const MvProcessResult *const *)b)->figures.metrics[MV_METRIC_LEAKED]);
}

void mv_write_leaks(const MvResult *result, FILE *out)
{
    g_autoptr(GPtrArray) scanned = g_ptr_array_new();
    for (guint i = 0; i < result->processes->len; i++) {
        MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        if (process->leaks.scan &&
            (!process->has_handed_over || process->figures.metrics[MV_METRIC_LEAKED]))
            g_ptr_array_add(scanned, process);
    }
    g_ptr_array_sort(scanned, compare_leaked);
    guint shown = 0;
    for (; shown < MIN(scanned->len, MAX_PROCESSES); shown++) {
        const MvProcessResult *process = scanned->pdata[shown];
        if (shown && !process->figures.metrics[MV_METRIC_LEAKED])
            break;
        write_process(process, result->frame_filter, out);
    }
    guint64 rest_bytes = 0;
    for (guint i = shown; i < scanned->len; i++)
        rest_bytes += ((MvProcessResult *)scanned->pdata[i])->figures.metrics[MV_METRIC_LEAKED];
    g_autofree char *rest = mv_format_bytes(rest_bytes);
    guint count = scanned->len - shown;
    if (count) {
        fprintf(out,
                ngettext("\nLeaked in %u other process that was scanned: %s\n",
                         "\nLeaked in %u other processes that were scanned: %s\n", count),
                count, rest);
    }
}

static void write_hidden(const MvSuppressedCounts *hidden, FILE *out)
{
    const MvSuppression *rule = hidden->rule;
    g_autofree char *blocks = mv_format_blocks(hidden->bytes, hidden->blocks);
    g_autofree char *rate = mv_metric_format(MV_METRIC_GROWTH, hidden->bytes_per_hour);
    if (rule->file)
        fprintf(out, "  %s%s (%s:%u): ", rule->entry ? "" : "leak:", rule->pattern, rule->file,
                rule->line);
    else
        fprintf(out, "  %s (%s): ", rule->pattern, _("built in"));
    if (hidden->blocks && hidden->bytes_per_hour)
        fprintf(out, _("%s, and growth of %s\n"), blocks, rate);
    else if (hidden->bytes_per_hour)
        fprintf(out, _("growth of %s\n"), rate);
    else
        fprintf(out, "%s\n", blocks);
}

void mv_write_suppressed(const MvResult *result, FILE *out)
{
    g_autofree char *uncertain = mv_describe_uncertain(result);
    if (uncertain)
        fprintf(out, "\n%s\n", uncertain);
    guint used = 0, unused = 0;
    for (guint i = 0; i < result->suppressor.hidden->len; i++) {
        const MvSuppressedCounts *hidden =
            &g_array_index(result->suppressor.hidden, MvSuppressedCounts, i);
        if (!hidden->blocks && !hidden->bytes_per_hour) {
            unused += hidden->rule->file != NULL;
            continue;
        }
        if (!used++)
            fprintf(out, "\n%s\n", _("Suppressed"));
        write_hidden(hidden, out);
    }
    if (unused) {
        fputs(used ? "  " : "\n", out);
        fprintf(out,
                ngettext("%u suppression hid nothing.\n", "%u suppressions hid nothing.\n", unused),
                unused);
    }
}
