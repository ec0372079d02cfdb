/* The tree of stack nodes. A node never moves or changes once it is added, so any thread may read
 * the ids that it was handed while another thread adds more. */
#pragma once

#include "common/allocators.h"
#include "common/format.h"

#include <glib.h>

enum {
    MV_MAX_NODES = 1 << 28,
    MV_MAX_MODULES = 1 << 19,
    MV_NODE_BLOCK_BITS = 15,
};

/* Node 0 is a marker that stands for no stack. The fields after `how` describe the whole stack
 * that has this node as its leaf. */
typedef struct __attribute__((packed, aligned(4))) {
    guint64 address; /* MtMarker, for a marker. */
    guint32 parent;  /* Lower than the node's own id. */
    guint32 module : 19;
    guint32 how : 4;  /* MtHow */
    guint32 root : 4; /* MtMarker */
    guint32 has_guess : 1;
    guint32 has_inner_cut : 1;
    guint32 allocator : 3; /* MtAllocator. It is known only for the stacks of leaks. */
    guint32 : 0;
    guint32 frames : 13;
    guint32 break_module : 19; /* Of the innermost frame whose caller is unknown or a guess. */
} MvNode;

typedef struct {
    guint32 count; /* Node 0 included. */
    MvNode *blocks[MV_MAX_NODES >> MV_NODE_BLOCK_BITS];
} MvNodes;

MvNodes *mv_nodes_new(void);
void mv_nodes_free(MvNodes *self);

/* `parent` exists and `module` is below MV_MAX_MODULES. Returns FALSE past a limit, or if a root
 * is not a marker. */
gboolean mv_nodes_add(MvNodes *self, guint32 parent, guint32 module, MtHow how, guint64 address);

void mv_nodes_set_allocator(MvNodes *self, guint32 id, MtAllocator allocator);

static inline const MvNode *mv_nodes_get(const MvNodes *self, guint32 id)
{
    return &self->blocks[id >> MV_NODE_BLOCK_BITS][id & ((1U << MV_NODE_BLOCK_BITS) - 1)];
}

static inline gboolean mv_node_is_complete(const MvNode *leaf)
{
    return leaf->root == MT_MARKER_ENTRY && !leaf->has_guess && !leaf->has_inner_cut;
}

/* For the leaf of a group; see common/size-groups.h. */
static inline guint64 mv_nodes_size_group(const MvNodes *self, guint32 id)
{
    const MvNode *leaf = mv_nodes_get(self, id);
    return (leaf->module ? mv_nodes_get(self, leaf->parent) : leaf)->address;
}

/* Whether it is a group of blocks that were there before the process was first seen. */
static inline gboolean mv_node_is_old(const MvNode *leaf)
{
    return leaf->how == MT_HOW_GROUP && leaf->root != MT_MARKER_PAST_HOOKS;
}

/* Whether the unwinder failed in `break_module`, as opposed to meeting one of its limits. */
static inline gboolean mv_node_is_broken(const MvNode *leaf)
{
    return leaf->has_guess || (leaf->frames && (leaf->root == MT_MARKER_NO_CALLER ||
                                                leaf->root == MT_MARKER_UNREADABLE));
}
