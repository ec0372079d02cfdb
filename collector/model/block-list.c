#include "collector/model/block-list.h"

#include <limits.h>
#include <string.h>

enum { MAX_LEAF_ITEMS = 64, STEP_ITEMS = 8, TOP_BIT = sizeof(uintptr_t) * CHAR_BIT - 1 };

typedef struct {
    uintptr_t key;
    uint32_t low_size;
    uint32_t bits; /* From the top: the scan's note, the rest of the size, the state. */
    MtBirth birth;
} Item;

/* A leaf is never empty. Keys below the first leaf's `least_key` belong to it too. */
struct MtBlockLeaf {
    uintptr_t least_key;
    Item *items;
    uint16_t count;
    uint16_t capacity;
};

/* `item` can be one past the leaf's last. */
typedef struct {
    uint32_t leaf;
    uint32_t item;
} Place;

/* The lowest bit moves to the top, so that odd addresses sort last. */
static uintptr_t key_of(uintptr_t address)
{
    return address >> 1 | address << TOP_BIT;
}

static MtEntry entry_of(Item *item)
{
    uint64_t size = (uint64_t)((uint16_t)item->bits >> MT_BLOCK_STATE_BITS) << 32 | item->low_size;
    return (MtEntry){
        .block = { .address = item->key << 1 | item->key >> TOP_BIT,
                   .size = (size_t)size,
                   .birth = item->birth },
        .bits = &item->bits,
    };
}

/* Where `key` is or would go, in a list that has leaves. The loops have no branch to mispredict. */
static Place seek(const MtBlockList *list, uintptr_t key)
{
    const MtBlockLeaf *leaf = list->leaves.items;
    for (uint32_t left = list->leaves.count; left > 1; left -= left / 2)
        leaf = leaf[left / 2].least_key <= key ? &leaf[left / 2] : leaf;
    const Item *item = leaf->items;
    for (uint32_t left = leaf->count; left > 1; left -= left / 2)
        item = item[left / 2].key < key ? &item[left / 2] : item;
    return (Place){ .leaf = (uint32_t)(leaf - list->leaves.items),
                    .item = (uint32_t)(item - leaf->items) + (item->key < key) };
}

/* Leaves room for `count` items and little more. */
static bool fit(MtBlockList *list, MtBlockLeaf *leaf, unsigned count)
{
    unsigned capacity = (count + STEP_ITEMS - 1) / STEP_ITEMS * STEP_ITEMS;
    Item *items =
        mt_budget_resize(leaf->items, leaf->capacity * sizeof(Item), capacity * sizeof(Item));
    if (!items)
        return false;
    list->bytes += capacity * sizeof(Item);
    list->bytes -= leaf->capacity * sizeof(Item);
    leaf->items = items;
    leaf->capacity = (uint16_t)capacity;
    return true;
}

static void free_leaf(MtBlockList *list, const MtBlockLeaf *leaf)
{
    mt_budget_give_back(leaf->items, leaf->capacity * sizeof(Item));
    list->bytes -= leaf->capacity * sizeof(Item) + sizeof *leaf;
}

static MtBlockLeaf *insert_leaf(MtBlockList *list, uint32_t position, unsigned room)
{
    MtBlockLeaf leaf = { 0 };
    if (!mt_array_reserve(&list->leaves, list->leaves.count + 1) || !fit(list, &leaf, room))
        return NULL;
    MtBlockLeaf *place = &list->leaves.items[position];
    memmove(place + 1, place, (list->leaves.count++ - position) * sizeof leaf);
    *place = leaf;
    list->bytes += sizeof leaf;
    return place;
}

static bool split(MtBlockList *list, uint32_t position)
{
    const unsigned half = MAX_LEAF_ITEMS / 2;
    MtBlockLeaf *upper = insert_leaf(list, position + 1, half);
    if (!upper)
        return false;
    MtBlockLeaf *lower = upper - 1;
    memcpy(upper->items, &lower->items[half], half * sizeof(Item));
    upper->least_key = upper->items->key;
    upper->count = lower->count = half;
    fit(list, lower, half);
    return true;
}

bool mt_block_list_add(MtBlockList *list, const MtBlock *block, unsigned state)
{
    const uintptr_t key = key_of(block->address);
    Place place = { 0 };
    if (list->count)
        place = seek(list, key);
    else if (!insert_leaf(list, 0, 1))
        return false;
    if (list->leaves.items[place.leaf].count == MAX_LEAF_ITEMS) {
        if (!split(list, place.leaf))
            return false;
        place = seek(list, key);
    }
    MtBlockLeaf *leaf = &list->leaves.items[place.leaf];
    if (leaf->count == leaf->capacity && !fit(list, leaf, leaf->count + 1))
        return false;
    Item *item = &leaf->items[place.item];
    memmove(item + 1, item, (leaf->count++ - place.item) * sizeof *item);
    *item = (Item){
        .key = key,
        .low_size = (uint32_t)block->size,
        .bits = (uint16_t)((uint64_t)block->size >> 32 << MT_BLOCK_STATE_BITS) | state,
        .birth = block->birth,
    };
    list->count++;
    return true;
}

bool mt_block_list_take(MtBlockList *list, uintptr_t address, MtBlock *out)
{
    if (!list->count)
        return false;
    const Place place = seek(list, key_of(address));
    MtBlockLeaf *leaf = &list->leaves.items[place.leaf];
    Item *item = &leaf->items[place.item];
    if (place.item == leaf->count || item->key != key_of(address))
        return false;
    *out = entry_of(item).block;
    memmove(item, item + 1, (--leaf->count - place.item) * sizeof *item);
    list->count--;
    if (!leaf->count) {
        free_leaf(list, leaf);
        memmove(leaf, leaf + 1, (--list->leaves.count - place.leaf) * sizeof *leaf);
    }
    return true;
}

/* The item at `place` or else the next, or NULL at the end. */
static Item *item_from(const MtBlockList *list, Place *place)
{
    if (place->item == list->leaves.items[place->leaf].count)
        *place = (Place){ .leaf = place->leaf + 1 };
    return place->leaf < list->leaves.count ? &list->leaves.items[place->leaf].items[place->item]
                                            : NULL;
}

static bool give_if_alike(Item *item, uintptr_t address, MtEntry *out)
{
    if (!item || item->key >> TOP_BIT != address % 2)
        return false;
    *out = entry_of(item);
    return true;
}

bool mt_block_list_find_next(const MtBlockList *list, uintptr_t address, MtEntry *out)
{
    if (!list->count)
        return false;
    Place place = seek(list, key_of(address));
    return give_if_alike(item_from(list, &place), address, out);
}

bool mt_block_list_find_previous(const MtBlockList *list, uintptr_t address, MtEntry *out)
{
    if (!list->count)
        return false;
    const Place place = seek(list, key_of(address));
    const MtBlockLeaf *leaf = &list->leaves.items[place.leaf];
    Item *item = &leaf->items[place.item];
    if (place.item == leaf->count || item->key != key_of(address))
        item = place.item ? item - 1 : place.leaf ? &leaf[-1].items[leaf[-1].count - 1] : NULL;
    return give_if_alike(item, address, out);
}

static bool visit_keys(const MtBlockList *list, uintptr_t first, uintptr_t last,
                       MtBlockVisitor *visit, void *context)
{
    if (!list->count)
        return true;
    Place place = seek(list, first);
    for (Item *item; (item = item_from(list, &place)) && item->key <= last; place.item++) {
        const MtEntry entry = entry_of(item);
        if (!visit(&entry, context))
            return false;
    }
    return true;
}

bool mt_block_list_visit(const MtBlockList *list, MtBlockVisitor *visit, void *context)
{
    return visit_keys(list, 0, UINTPTR_MAX, visit, context);
}

bool mt_block_list_visit_range(const MtBlockList *list, uintptr_t first, uintptr_t last,
                               MtBlockVisitor *visit, void *context)
{
    return visit_keys(list, first / 2 + first % 2, last / 2, visit, context);
}

void mt_block_list_filter(MtBlockList *list, MtBlockTest *keeps, void *context)
{
    for (uint32_t i = 0; i < list->leaves.count; i++) {
        MtBlockLeaf *leaf = &list->leaves.items[i];
        uint16_t kept = 0;
        for (Item *item = leaf->items; item < &leaf->items[leaf->count]; item++) {
            const MtEntry entry = entry_of(item);
            if (keeps(&entry.block, context))
                leaf->items[kept++] = *item;
        }
        list->count -= leaf->count - kept;
        leaf->count = kept;
    }
    mt_block_list_tidy(list);
}

void mt_block_list_make_inherited(MtBlockList *list, MtSiteChoice *choose, void *context)
{
    for (uint32_t i = 0; i < list->leaves.count; i++) {
        const MtBlockLeaf *leaf = &list->leaves.items[i];
        for (Item *item = leaf->items; item < &leaf->items[leaf->count]; item++) {
            const MtEntry entry = entry_of(item);
            item->birth = mt_birth(choose(&entry.block, context), MT_TICK_INHERITED);
        }
    }
}

static bool append_leaf(MtBlockList *list, MtBlockLeaf *lower, const MtBlockLeaf *upper)
{
    unsigned count = lower->count + upper->count;
    if (count > MAX_LEAF_ITEMS || !fit(list, lower, count))
        return false;
    memcpy(&lower->items[lower->count], upper->items, upper->count * sizeof(Item));
    lower->count = (uint16_t)count;
    return true;
}

void mt_block_list_tidy(MtBlockList *list)
{
    MtBlockLeaf *leaves = list->leaves.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->leaves.count; i++) {
        if (!leaves[i].count || (kept && append_leaf(list, &leaves[kept - 1], &leaves[i]))) {
            free_leaf(list, &leaves[i]);
            continue;
        }
        fit(list, &leaves[i], leaves[i].count);
        leaves[kept++] = leaves[i];
    }
    list->leaves.count = kept;
    mt_array_shrink(&list->leaves);
}

void mt_block_list_clear(MtBlockList *list)
{
    for (uint32_t i = 0; i < list->leaves.count; i++)
        free_leaf(list, &list->leaves.items[i]);
    mt_array_clear(&list->leaves);
    list->count = 0;
}
