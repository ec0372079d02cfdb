/* Puts the edges of leaked cycles together. */
#include "viewer/analysis/holders/holder-names.h"

#include <glib/gi18n.h>

enum { MAX_EDGES = 256 };

/* A stack that a search along the edges has come to. */
typedef struct {
    guint32 node;
    guint from;    /* An earlier visit. */
    guint64 count; /* The least of the edges on the way. */
} Visit;

static GArray *list_edges(const MvScan *scan)
{
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(MvSumRow));
    for (guint i = 0; scan && i < scan->holders.sums->len && edges->len < MAX_EDGES; i++) {
        const MvSumRow *row = &g_array_index(scan->holders.sums, MvSumRow, i);
        if (row->type == MT_ROW_CYCLE && row->node && row->other_node)
            g_array_append_vals(edges, row, 1);
    }
    return edges;
}

static gboolean has_visited(const GArray *visits, guint32 node)
{
    for (guint i = 0; i < visits->len; i++) {
        if (g_array_index(visits, Visit, i).node == node)
            return TRUE;
    }
    return FALSE;
}

/* Breadth first. Sets `*closing` to the last step of the shortest ring through another stack, if
 * there is one, or else of the ring within this one; its count stays 0 if there is neither. */
static GArray *search(const GArray *edges, guint32 node, Visit *closing)
{
    GArray *visits = g_array_new(FALSE, FALSE, sizeof(Visit));
    g_array_append_val(visits, ((Visit){ .node = node, .count = G_MAXUINT64 }));
    for (guint at = 0; at < visits->len; at++) {
        const Visit from = g_array_index(visits, Visit, at);
        for (guint i = 0; i < edges->len; i++) {
            const MvSumRow *edge = &g_array_index(edges, MvSumRow, i);
            const Visit next = { edge->node, at, MIN(from.count, edge->blocks) };
            if (edge->other_node != from.node)
                continue;
            if (next.node == node && !closing->from)
                *closing = next;
            else if (!has_visited(visits, next.node))
                g_array_append_val(visits, next);
        }
    }
    return visits;
}

gboolean mv_holders_share_cycle(const MvHolders *self, guint32 node, guint32 other_node)
{
    g_autoptr(GArray) edges = list_edges(self->leak_scan);
    g_autoptr(GArray) visits = search(edges, node, &(Visit){ 0 });
    return has_visited(visits, other_node);
}

MvCycle *mv_holders_find_cycle(const MvHolders *self, guint32 node)
{
    Visit closing = { 0 };
    g_autoptr(GArray) edges = list_edges(self->leak_scan);
    g_autoptr(GArray) visits = search(edges, node, &closing);
    if (!closing.count || !self->frame_filter)
        return NULL;
    MvCycle *cycle = g_new(MvCycle, 1);
    *cycle = (MvCycle){ .steps = mv_holder_array_new(),
                        .edges = g_array_new(FALSE, FALSE, sizeof(MvCycleEdge)),
                        .count = closing.count };
    for (const Visit *visit = &closing; visit == &closing || visit->node != node;) {
        visit = &g_array_index(visits, Visit, visit->from);
        MvHolder holder = mv_holder_for_blocks(self, self->leak_scan, visit->node, FALSE);
        g_array_prepend_val(cycle->steps, holder);
    }
    for (guint i = 0; i < edges->len; i++) {
        const MvSumRow *edge = &g_array_index(edges, MvSumRow, i);
        if (has_visited(visits, edge->other_node))
            g_array_append_val(cycle->edges, ((MvCycleEdge){ edge->other_node, edge->node }));
    }
    g_autofree char *steps = mv_holders_join(cycle->steps);
    cycle->text = g_strdup_printf(cycle->steps->len > 1 ? _("%s → back to the first")
                                                        : _("%s, which point to each other"),
                                  steps);
    return cycle;
}

void mv_cycle_free(MvCycle *self)
{
    if (!self)
        return;
    g_array_unref(self->steps);
    g_array_unref(self->edges);
    g_free(self->text);
    g_free(self);
}
