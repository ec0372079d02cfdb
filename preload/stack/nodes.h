/* Stores every stack once, as a path in a tree of calls, so that an event needs only the id of one
 * node. The children of a node form a binary trie, which needs no lock and no resizing. A node
 * takes 16 bytes. */
#pragma once

#include "common/format.h"
#include "common/ring.h"
#include "preload/stack/frames.h"

typedef struct {
    uint32_t key; /* The frame's id and MtHow. */
    _Atomic uint32_t children;
    _Atomic uint32_t branch[2];
} MtNode;

enum { MT_NODES_PER_PAGE = 4096 };

extern MT_HIDDEN MtNode *_Atomic mt_node_pages[MT_MAX_NODES / MT_NODES_PER_PAGE];

/* Empties the tree, at start-up and in a forked child. Returns false without memory. */
bool mt_nodes_reset(void);

/* Empties the tree while other threads may be in it. Its old nodes stay, and keep their ids. */
void mt_nodes_start_afresh(void);

/* Adds a child and announces it. Returns 0 if `parent` is 0, if room is short, or if the message
 * was dropped. The stack must then be cut. */
uint32_t mt_nodes_add(uint32_t parent, const MtFrame *frame, MtHow how, unsigned thread);

/* Whether this tree or the collector's has no more room for whole stacks. */
bool mt_nodes_are_scarce(void);

/* How many frames a stack that is cut now may keep. */
unsigned mt_nodes_inner_frames(void);

/* Finds or adds a child in a stack that is cut, whose root is MT_MARKER_TABLE_FULL. If even that
 * fails it returns 0, as it does if `parent` is 0. */
uint32_t mt_nodes_cut_child(uint32_t parent, const MtFrame *frame, MtHow how, unsigned thread);

MT_INLINE uint32_t mt_node_of_marker(MtMarker marker)
{
    return 1 + marker;
}

MT_INLINE MtNode *mt_node(uint32_t id)
{
    /* A thread that knows the id has already synchronised with the creation of its page. */
    MtNode *page =
        atomic_load_explicit(&mt_node_pages[id / MT_NODES_PER_PAGE], memory_order_relaxed);
    return &page[id % MT_NODES_PER_PAGE];
}

MT_INLINE uint32_t mt_node_key(const MtFrame *frame, MtHow how)
{
    return frame->id << MT_HOW_BITS | how;
}

/* Returns the child or 0, and in `*link` where the search ended. */
MT_INLINE uint32_t mt_nodes_search(uint32_t parent, uint32_t key, _Atomic uint32_t **link)
{
    *link = &mt_node(parent)->children;
    for (uint32_t hash = key * 0x9e3779b1U;; hash <<= 1) {
        /* Pairs with the exchange that publishes a node, which follows its announcement. */
        uint32_t id = atomic_load_explicit(*link, memory_order_acquire);
        if (!id)
            return 0;
        MtNode *node = mt_node(id);
        if (node->key == key)
            return id;
        *link = &node->branch[hash >> 31];
    }
}

MT_INLINE uint32_t mt_nodes_child(uint32_t parent, const MtFrame *frame, MtHow how, unsigned thread)
{
    _Atomic uint32_t *link;
    uint32_t id = mt_nodes_search(parent, mt_node_key(frame, how), &link);
    return MT_LIKELY(id) ? id : mt_nodes_add(parent, frame, how, thread);
}
