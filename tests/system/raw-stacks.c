/* Usage: raw-stacks CAPTURE. Prints "module+0xADDRESS;... ALLOCATIONS" for each stack, root first.
 * Unlike memview's names, addresses tell two calls in one function apart. */
#include "viewer/analysis/query/run.h"
#include "viewer/input/open.h"

#include <stdio.h>

static void print_path(MvCapture *capture, guint32 id)
{
    const MvNode *node = mv_nodes_get(capture->nodes, id);
    if (node->parent == 0)
        return;
    print_path(capture, node->parent);
    const MvModuleInfo *module = mv_capture_get_module(capture, node->module);
    printf("%s%s+0x%" G_GINT64_MODIFIER "x", node->frames > 1 ? ";" : "",
           module ? basename(module->path) : "unknown", node->address);
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 2);
    g_autoptr(GError) error = NULL;
    g_autoptr(MvCapture) capture = mv_capture_open(argv[1], &error);
    g_assert_no_error(error);
    MvQuery query = MV_QUERY_EVERYTHING;
    query.stack_metrics = 1 << MV_METRIC_ALLOCATIONS;
    g_autoptr(MvResult) result = mv_query_run(&query, capture, NULL, &error);
    g_assert_no_error(error);

    const GArray *stacks = result->stacks[MV_METRIC_ALLOCATIONS];
    for (guint i = 0; i < stacks->len; i++) {
        const MvStackValue *stack = &g_array_index(stacks, MvStackValue, i);
        print_path(capture, stack->node);
        printf(" %" G_GUINT64_FORMAT "\n", stack->value);
    }
    return 0;
}
