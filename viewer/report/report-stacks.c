#include "viewer/report/report-stacks.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

/* A deeper stack loses its middle. */
enum { INNER_FRAMES = 20, OUTER_FRAMES = 4 };

/* Sums the values by stack, and returns the `count` highest. */
static GArray *find_heaviest(const GArray *stacks, guint count, MvFrameFilter *frame_filter)
{
    guint32 last = 0;
    for (guint i = 0; i < stacks->len; i++)
        last = MAX(last, g_array_index(stacks, MvStackValue, i).node);
    g_autofree guint64 *sums = g_new0(guint64, last + 1);
    for (guint i = 0; i < stacks->len; i++) {
        const MvStackValue *stack = &g_array_index(stacks, MvStackValue, i);
        sums[mv_frame_filter_leaf(frame_filter, stack->node)] += stack->value;
    }
    GArray *best = g_array_new(FALSE, FALSE, sizeof(MvStackValue));
    for (guint32 node = 0; node <= last; node++) {
        guint rank = best->len;
        while (rank && g_array_index(best, MvStackValue, rank - 1).value < sums[node])
            rank--;
        if (sums[node] && rank < count) {
            g_array_insert_vals(best, rank, &(MvStackValue){ node, .value = sums[node] }, 1);
            g_array_set_size(best, MIN(best->len, count));
        }
    }
    return best;
}

static void write_owners(const MvResult *result, const GArray *stacks, guint32 node, FILE *out)
{
    guint count = 0, owner = G_MAXUINT;
    for (guint i = 0; i < stacks->len; i++) {
        const MvStackValue *stack = &g_array_index(stacks, MvStackValue, i);
        if (stack->process != owner &&
            mv_frame_filter_leaf(result->frame_filter, stack->node) == node) {
            owner = stack->process;
            count++;
        }
    }
    if (count == 1) {
        g_autofree char *name =
            mv_describe_process(&g_array_index(result->processes, MvProcessResult, owner).info);
        fprintf(out, _(" in %s"), name);
    } else {
        fprintf(out, ngettext(" in %u process", " in %u processes", count), count);
    }
}

void mv_write_frame(const MvStackFrame *line, FILE *out)
{
    const MvFrame *frame = line->frame;
    g_autofree char *name = mv_shorten_function(frame->name);
    fputs(name, out);
    if (frame->file && frame->line)
        fprintf(out, "  %s:%u", frame->file, frame->line);
    else if (frame->has_symbol && !g_str_equal(frame->name, frame->module))
        fprintf(out, "  (%s)", frame->module);
    if (frame->is_inlined)
        fprintf(out, "  %s", _("[inlined]"));
    if (line->is_guessed)
        fprintf(out, "  %s", _("[guessed]"));
    putc('\n', out);
}

void mv_write_stack(guint32 node, const MvFrameFilter *frame_filter, FILE *out)
{
    g_autoptr(GArray) lines = mv_frame_filter_stack(frame_filter, node);
    for (guint i = 0; i < lines->len; i++) {
        if (i == INNER_FRAMES && lines->len > INNER_FRAMES + OUTER_FRAMES + 1) {
            guint skipped = lines->len - INNER_FRAMES - OUTER_FRAMES;
            fputs("      ", out);
            fprintf(out, ngettext("… %u more frame …\n", "… %u more frames …\n", skipped), skipped);
            i += skipped;
        }
        fputs("      ", out);
        mv_write_frame(&g_array_index(lines, MvStackFrame, i), out);
    }
}

void mv_write_heaviest_stacks(const MvResult *result, MvMetric metric, guint count, FILE *out)
{
    if (result->figures.metrics[metric]) {
        mv_write_total(result, metric, out);
        mv_write_ranked_stacks(result, metric, count, out);
    }
}

void mv_write_total(const MvResult *result, MvMetric metric, FILE *out)
{
    g_autofree char *meaning = mv_describe_total(result, metric);
    fprintf(out, "\n%s: %s\n", mv_result_metric_title(result, metric), meaning);
}

void mv_write_ranked_stacks(const MvResult *result, MvMetric metric, guint count, FILE *out)
{
    guint64 total = result->figures.metrics[metric];
    g_autoptr(GArray) heaviest = find_heaviest(result->stacks[metric], count, result->frame_filter);
    for (guint i = 0; i < heaviest->len; i++) {
        const MvStackValue *stack = &g_array_index(heaviest, MvStackValue, i);
        g_autofree char *value = mv_metric_format(metric, stack->value);
        g_autofree char *share = mv_format_share((double)stack->value / (double)total);
        fprintf(out, "\n  %u. %s (%s)", i + 1, value, share);
        if (result->processes->len > 1)
            write_owners(result, result->stacks[metric], stack->node, out);
        putc('\n', out);
        mv_write_stack(stack->node, result->frame_filter, out);
    }
}
