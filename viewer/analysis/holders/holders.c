#include "viewer/analysis/holders/holders.h"

void mv_holders_init(MvHolders *self, G_GNUC_UNUSED const MvProcess *process,
                     G_GNUC_UNUSED guint64 to_tick, MvResolver *resolver,
                     const MvFrameFilter *frame_filter)
{
    *self = (MvHolders){ .resolver = resolver, .frame_filter = frame_filter };
}

void mv_holders_clear(G_GNUC_UNUSED MvHolders *self)
{
}

MvWhy *mv_holders_explain(G_GNUC_UNUSED const MvHolders *self, G_GNUC_UNUSED const guint32 *nodes,
                          G_GNUC_UNUSED guint node_count)
{
    return NULL;
}

void mv_why_free(MvWhy *self)
{
    g_free(self);
}

gboolean mv_holders_belong_together(G_GNUC_UNUSED const MvHolders *self, guint32 node,
                                    guint32 other_node)
{
    return node == other_node;
}

MvCycle *mv_holders_find_cycle(G_GNUC_UNUSED const MvHolders *self, G_GNUC_UNUSED guint32 node)
{
    return NULL;
}

void mv_cycle_free(MvCycle *self)
{
    g_free(self);
}

GArray *mv_holders_list_pins(G_GNUC_UNUSED const MvHolders *self)
{
    return g_array_new(FALSE, FALSE, sizeof(MvPin));
}
