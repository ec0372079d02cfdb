/* The text report's part on what each mark left behind. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/frames/own-frame.h"
#include "viewer/base/text.h"
#include "viewer/report/findings-text.h"
#include "viewer/report/report-stacks.h"

#include <glib/gi18n.h>

enum { MAX_GENERATIONS = 12, MAX_GENERATION_STACKS = 3 };

/* One line: the first frame that is the user's. */
static void write_survivors(const MvSurvivors *row, const MvFrameFilter *frame_filter, FILE *out)
{
    g_autoptr(GArray) stack = mv_frame_filter_stack(frame_filter, row->node);
    g_autofree char *bytes = mv_format_bytes(row->bytes);
    fprintf(out, "    %10s  ", bytes);
    mv_write_frame(&g_array_index(stack, MvStackFrame, mv_find_own_index(frame_filter, stack)),
                   out);
}

static void write_generation(const MvGeneration *generation, const GArray *marks,
                             const MvFrameFilter *frame_filter, FILE *out)
{
    g_autofree char *when = mv_describe_generation(marks, generation->number);
    g_autofree char *live = mv_format_blocks(generation->live_bytes, generation->live_blocks);
    g_autofree char *mapped = mv_format_bytes(generation->mapped_bytes);
    fprintf(out, "  %u, %s: %s", generation->number, when, live);
    if (generation->mapped_bytes)
        fprintf(out, _(", and %s mapped"), mapped);
    putc('\n', out);
    for (guint i = 0; i < MIN(generation->stack_count, MAX_GENERATION_STACKS); i++)
        write_survivors(&generation->stacks[i], frame_filter, out);
}

void mv_write_generations(const MvProcessResult *process, const GArray *marks,
                          const MvFrameFilter *frame_filter, FILE *out)
{
    const GArray *list = process->generations.list;
    if (!list->len)
        return;
    g_autofree char *name = mv_describe_process(&process->info);
    g_autofree char *time = mv_format_time(process->generations.tick, 100);
    fprintf(out, _("\nGenerations of %s: what still lived at %s, by when it was born\n"), name,
            time);
    guint skipped = list->len - MIN(list->len, MAX_GENERATIONS);
    if (skipped) {
        fprintf(out,
                ngettext("  %u earlier one is not listed; --json has all.\n",
                         "  %u earlier ones are not listed; --json has all.\n", skipped),
                skipped);
    }
    for (guint i = skipped; i < list->len; i++)
        write_generation(&g_array_index(list, MvGeneration, i), marks, frame_filter, out);
}
