/* The tree of paths from the roots to blocks. A step is made only for a pointer that was seen in a
 * block of the step before it, so every path exists.
 *
 * A list, a tree or a table is one step however long it is: a pointer to a site that is already on
 * the path, or to a block just like its holder, leads to a linked step under the structure's first.
 */
#pragma once

#include "collector/holders/keys.h"
#include "collector/model/holders.h"

/* The step of the blocks that are reached, but by no known path. It is never sent. */
enum { MT_STEP_NOWHERE = 1 };

typedef struct {
    MtLink link;
    uint32_t id; /* A thread's id, a mapping's site, or the number of a segment. */
} MtRoot;

typedef struct {
    MtAllowance *allowance;
    bool has_groups; /* Some sites have no stacks; see model/groups.h. */
    MtKeys keys;
    MT_ARRAY(MtHolderStep) steps;
} MtPaths;

/* Whether a word may be only a number, or an address that libc has left behind. A doubtful one
 * gives a block its path only if no surer one does. */
typedef enum { MT_DOUBT_NONE, MT_DOUBT_SOME, MT_DOUBT_MUCH } MtDoubt;

/* A pointer to a block. */
typedef struct {
    uint32_t site;
    uint16_t step; /* That the block has so far, or 0. */
    MtUrgency urgency;
    bool is_like_holder;
    MtDoubt doubt;
    uintptr_t place; /* Its address in a root, or its offset in a block plus one. */
} MtArrival;

/* `paths` starts as zeros, but for the first two. Returns false past the memory limit. */
bool mt_paths_start(MtPaths *paths);
void mt_paths_clear(MtPaths *paths);

static inline MtHolderStep *mt_paths_step(const MtPaths *paths, uint16_t number)
{
    return &paths->steps.items[number - 1];
}

/* Whether a pointer at this place in a block goes on as those that led to the block did. That shows
 * a list where blocks have no stacks, and its nodes differ in size. */
bool mt_paths_repeat_link(const MtPaths *paths, uint16_t holder, uintptr_t place);

/* Both return the step that the block has from now on, which is never 0. */
uint16_t mt_paths_from_root(MtPaths *paths, MtRoot root, const MtArrival *arrival);
uint16_t mt_paths_from_step(MtPaths *paths, uint16_t holder, const MtArrival *arrival);
