#include "preload/stack/nodes.h"

#include "preload/base/arena.h"
#include "preload/base/send.h"
#include "preload/base/settings.h"
#include "preload/stack/threads.h"

enum { MANY_FRAMES = 8, FEW_FRAMES = 3 };

MtNode *_Atomic mt_node_pages[MT_MAX_NODES / MT_NODES_PER_PAGE];
static _Atomic uint32_t next_id;

static bool provide_page(uint32_t id)
{
    MtNode *_Atomic *slot = &mt_node_pages[id / MT_NODES_PER_PAGE];
    MtNode *page = atomic_load(slot);
    if (page)
        return true;
    MtNode *fresh = mt_arena_take(MT_NODES_PER_PAGE * sizeof *fresh);
    if (fresh)
        atomic_compare_exchange_strong(slot, &page, fresh);
    return fresh;
}

bool mt_nodes_reset(void)
{
    if (!provide_page(0))
        return false;
    memset(mt_node(0), 0, MT_FIRST_NODE * sizeof(MtNode));
    atomic_store(&next_id, MT_FIRST_NODE);
    return true;
}

void mt_nodes_start_afresh(void)
{
    for (uint32_t root = 1; root < MT_FIRST_NODE; root++)
        atomic_store(&mt_node(root)->children, 0);
}

static uint32_t take_id(void)
{
    uint32_t id = atomic_load_explicit(&next_id, memory_order_relaxed);
    do {
        if (id >= mt_settings.max_nodes || !provide_page(id))
            return 0;
    } while (!atomic_compare_exchange_weak(&next_id, &id, id + 1));
    return id;
}

static uint32_t add(uint32_t parent, const MtFrame *frame, MtHow how, unsigned thread)
{
    MtLoadedModule *module = frame->module;
    /* The process may have got a new collector during this walk. */
    uint32_t serial = atomic_load_explicit(&mt_local.thread->announced_as, memory_order_relaxed);
    uint32_t id =
        serial == mt_channel.serial && mt_modules_announce(module, thread, serial) ? take_id() : 0;
    if (!id || !mt_send(MT_MESSAGE_NODE, 0, id, parent, frame->pc - module->elf.bias,
                        module->id << MT_HOW_BITS | how))
        return 0;

    uint32_t key = mt_node_key(frame, how);
    *mt_node(id) = (MtNode){ .key = key };
    for (;;) {
        _Atomic uint32_t *link;
        uint32_t known = mt_nodes_search(parent, key, &link);
        if (known)
            return known;
        if (atomic_compare_exchange_strong(link, &known, id))
            return id;
    }
}

/* The last quarter of the tree is kept for stacks that are cut, ever shorter as it fills. */
static MtCut current_cut(void)
{
    uint32_t left = mt_settings.max_nodes - atomic_load_explicit(&next_id, memory_order_relaxed);
    uint32_t cut = MT_CUT_NOTHING;
    while (cut < MT_CUT_TO_ONE && left <= mt_settings.max_nodes / 4 >> cut)
        cut++;
    uint32_t asked = atomic_load_explicit(&mt_channel.ring->cut, memory_order_relaxed);
    return asked > cut ? asked : cut;
}

bool mt_nodes_are_scarce(void)
{
    return current_cut() != MT_CUT_NOTHING;
}

unsigned mt_nodes_inner_frames(void)
{
    MtCut cut = current_cut();
    if (cut <= MT_CUT_TO_MANY)
        return MANY_FRAMES;
    return cut == MT_CUT_TO_FEW ? FEW_FRAMES : 1;
}

uint32_t mt_nodes_add(uint32_t parent, const MtFrame *frame, MtHow how, unsigned thread)
{
    return parent && !mt_nodes_are_scarce() ? add(parent, frame, how, thread) : 0;
}

uint32_t mt_nodes_cut_child(uint32_t parent, const MtFrame *frame, MtHow how, unsigned thread)
{
    _Atomic uint32_t *link;
    uint32_t id = mt_nodes_search(parent, mt_node_key(frame, how), &link);
    return id || !parent ? id : add(parent, frame, how, thread);
}
