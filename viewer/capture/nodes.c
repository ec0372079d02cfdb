#include "viewer/capture/nodes.h"

enum { BLOCK_NODES = 1 << MV_NODE_BLOCK_BITS };

static void append(MvNodes *self, const MvNode *node)
{
    MvNode **block = &self->blocks[self->count / BLOCK_NODES];
    if (!*block)
        *block = g_new(MvNode, BLOCK_NODES);
    (*block)[self->count++ % BLOCK_NODES] = *node;
}

MvNodes *mv_nodes_new(void)
{
    MvNodes *self = g_new0(MvNodes, 1);
    append(self, &(MvNode){ .address = MT_MARKER_NOT_RECORDED, .root = MT_MARKER_NOT_RECORDED });
    return self;
}

void mv_nodes_free(MvNodes *self)
{
    for (gsize i = 0; i < G_N_ELEMENTS(self->blocks) && self->blocks[i]; i++)
        g_free(self->blocks[i]);
    g_free(self);
}

static gboolean extend_stack(const MvNode *caller, MvNode *node)
{
    gboolean is_frame = node->how != MT_HOW_MARKER;
    if (caller->has_inner_cut || caller->frames + is_frame > MT_MAX_STACK_DEPTH)
        return FALSE;
    gboolean breaks_here =
        !caller->frames || caller->how == MT_HOW_SCAN || node->how == MT_HOW_SCAN;
    node->root = caller->root;
    node->frames = caller->frames + is_frame;
    node->has_guess = caller->has_guess || node->how == MT_HOW_SCAN;
    node->has_inner_cut = !is_frame;
    node->break_module = is_frame && breaks_here ? node->module : caller->break_module;
    return TRUE;
}

gboolean mv_nodes_add(MvNodes *self, guint32 parent, guint32 module, MtHow how, guint64 address)
{
    MvNode node = { .address = address, .parent = parent, .module = module, .how = how };
    if (self->count == MV_MAX_NODES)
        return FALSE;
    if (parent ? !extend_stack(mv_nodes_get(self, parent), &node) : how != MT_HOW_MARKER)
        return FALSE;
    if (!parent)
        node.root = MIN(address, MT_MARKER_UNKNOWN);
    append(self, &node);
    return TRUE;
}

void mv_nodes_set_allocator(MvNodes *self, guint32 id, MtAllocator allocator)
{
    G_STATIC_ASSERT(MT_ALLOCATORS <= 8);
    MvNode *node = &self->blocks[id / BLOCK_NODES][id % BLOCK_NODES];
    if (!node->allocator)
        node->allocator = allocator;
}
