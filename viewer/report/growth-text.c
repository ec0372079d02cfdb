/* The text report's parts on what keeps growing, and on what each mark left behind. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/frames/frame-names.h"
#include "viewer/analysis/query/forecast.h"
#include "viewer/base/order.h"
#include "viewer/base/text.h"
#include "viewer/report/findings-text.h"
#include "viewer/report/report-stacks.h"

#include <glib/gi18n.h>

enum { MAX_GROWERS = 10, MAX_GENERATIONS = 12, MAX_GENERATION_STACKS = 3 };

typedef struct {
    const MvGrower *grower;
    const MvProcessResult *process;
} Ranked;

static void write_grower(const MvResult *result, const Ranked *entry, guint rank,
                         const MvFrameFilter *frame_filter, FILE *out)
{
    const MvGrower *grower = entry->grower;
    g_autofree char *rate = mv_metric_format(MV_METRIC_GROWTH, grower->bytes_per_hour);
    g_autofree char *rises = mv_describe_rises(grower);
    g_autofree char *name = mv_describe_process(&entry->process->info);
    fprintf(out, "\n  %u. %s (%s)", rank, rate, mv_describe_grower_kind(grower, entry->process));
    if (result->processes->len > 1)
        fprintf(out, _(" in %s"), name);
    fprintf(out, "\n     %s\n", rises);
    mv_write_stack(grower->node, frame_filter, out);
}

static int compare_rates(gconstpointer a, gconstpointer b)
{
    return mv_descending(((const Ranked *)a)->grower->bytes_per_hour,
                         ((const Ranked *)b)->grower->bytes_per_hour);
}

void mv_write_growth(const MvResult *result, FILE *out)
{
    g_autoptr(GArray) ranking = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        for (guint j = 0; j < process->growth.list->len; j++) {
            Ranked entry = { &g_array_index(process->growth.list, MvGrower, j), process };
            g_array_append_val(ranking, entry);
        }
    }
    g_array_sort(ranking, compare_rates);
    g_autofree char *total = mv_describe_total(result, MV_METRIC_GROWTH);
    if (result->knows_growth)
        fprintf(out, "\n%s: %s\n", mv_metric_title(MV_METRIC_GROWTH), total);
    else if (result->processes->len)
        fprintf(out, "\n%s.\n", total);
    g_autofree char *forecast = mv_describe_forecast(result);
    if (forecast && mv_result_blames_stacks(result))
        fprintf(out, "  %s\n", forecast);
    for (guint i = 0; i < MIN(ranking->len, MAX_GROWERS); i++)
        write_grower(result, &g_array_index(ranking, Ranked, i), i + 1, result->frame_filter, out);
    if (ranking->len > MAX_GROWERS) {
        guint rest = ranking->len - MAX_GROWERS;
        fprintf(out,
                ngettext("\n  %u slower stack is not listed; export --metric growth has all.\n",
                         "\n  %u slower stacks are not listed; export --metric growth has all.\n",
                         rest),
                rest);
    }
}

/* One line: the innermost frame outside the runtimes. */
static void write_survivors(const MvSurvivors *row, const MvFrameFilter *frame_filter, FILE *out)
{
    g_autoptr(GArray) stack = mv_frame_filter_stack(frame_filter, row->node);
    guint chosen = 0;
    while (chosen < stack->len &&
           mv_frame_is_runtime(g_array_index(stack, MvStackFrame, chosen).frame))
        chosen++;
    g_autofree char *bytes = mv_format_bytes(row->bytes);
    fprintf(out, "    %10s  ", bytes);
    mv_write_frame(&g_array_index(stack, MvStackFrame, chosen < stack->len ? chosen : 0), out);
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
