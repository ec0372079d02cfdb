#include "collector/holders/paths.h"

enum {
    MAX_DEPTH = 24,
    /* More variables of one module than this that point to one site are taken for an array. */
    SEPARATE_VARIABLES = 4,
    SEPARATE_VARIABLES_OF_GROUP =
        12, /* Unrelated blocks have one size more often than one stack. */
    /* A merit is the rank of the root, and then how many steps ago the path left a structure. */
    DISTANCES = 8,
};

/* What a variable holds is the program's to fix. A stack often has a pointer only in passing. */
static const uint8_t ranks[] = {
    [MT_LINK_VARIABLE] = 6,     [MT_LINK_THREAD_LOCAL] = 4, [MT_LINK_MAPPING] = 4,
    [MT_LINK_KERNEL] = 3,       [MT_LINK_OTHER_MEMORY] = 3, [MT_LINK_STACK] = 2,
    [MT_LINK_UNKNOWN_HEAP] = 1,
};

/* Returns 0 if there is no room for it. `source` tells the step from others of its link and site.
 */
static uint16_t intern(MtPaths *paths, const MtHolderStep *step, uint32_t source, MtUrgency urgency)
{
    uint64_t key = (uint64_t)source << 32 | (uint32_t)step->link << 24 | step->site;
    uint16_t number = mt_keys_find(&paths->keys, key);
    if (!number && mt_array_reserve(&paths->steps, paths->steps.count + 1) &&
        (number = mt_keys_add(&paths->keys, key, paths->allowance, urgency)))
        paths->steps.items[paths->steps.count++] = *step;
    return number;
}

bool mt_paths_start(MtPaths *paths)
{
    return intern(paths, &(MtHolderStep){ .link = MT_LINK_PASSED }, 0, MT_URGENCY_HEAVY);
}

void mt_paths_clear(MtPaths *paths)
{
    mt_keys_clear(&paths->keys);
    mt_array_clear(&paths->steps);
}

/* A block keeps the path by which it was first reached, with three exceptions. A better root wins.
 * A holder of its own wins over being one of a list, as when a message is both in a queue and on
 * the list of all messages. And a block follows its holder to a better path. */
static bool is_better(const MtPaths *paths, const MtHolderStep *step, uint16_t old_number)
{
    if (!old_number)
        return true;
    const MtHolderStep *old = mt_paths_step(paths, old_number);
    if (step->merit <= old->merit)
        return false;
    return step->merit / DISTANCES > old->merit / DISTANCES || old->merit % DISTANCES == 0 ||
           (step->parent && old->parent &&
            mt_paths_step(paths, step->parent)->site == mt_paths_step(paths, old->parent)->site);
}

static uint16_t or_else_stay(uint16_t number, const MtArrival *arrival)
{
    return number ? number : arrival->step ? arrival->step : MT_STEP_NOWHERE;
}

static uint16_t intern_variable(MtPaths *paths, const MtHolderStep *step, uint32_t segment,
                                MtUrgency urgency)
{
    const uint32_t last = paths->has_groups ? SEPARATE_VARIABLES_OF_GROUP : SEPARATE_VARIABLES;
    for (uint32_t slot = 0;; slot++) {
        uint16_t number = intern(paths, step, segment * (last + 1) + slot, urgency);
        MtHolderStep *found = number ? mt_paths_step(paths, number) : NULL;
        if (!found || found->place == step->place)
            return number;
        if (slot == last) {
            found->span = (uint32_t)(step->place - found->place);
            return number;
        }
    }
}

uint16_t mt_paths_from_root(MtPaths *paths, MtRoot root, const MtArrival *arrival)
{
    bool is_variable = root.link == MT_LINK_VARIABLE;
    unsigned rank = ranks[root.link];
    if (is_variable && arrival->doubt)
        rank = arrival->doubt == MT_DOUBT_SOME ? rank - 1 : ranks[MT_LINK_UNKNOWN_HEAP];
    const MtHolderStep step = { .link = root.link,
                                .site = arrival->site,
                                .place = is_variable ? arrival->place : root.id,
                                .merit = (uint8_t)(rank * DISTANCES + DISTANCES - 1) };
    if (!is_better(paths, &step, arrival->step))
        return arrival->step;
    return or_else_stay(is_variable ? intern_variable(paths, &step, root.id, arrival->urgency)
                                    : intern(paths, &step, root.id, arrival->urgency),
                        arrival);
}

static MtHolderStep step_after(const MtPaths *paths, uint16_t holder, MtLink link, uint32_t site)
{
    const MtHolderStep *parent = mt_paths_step(paths, holder);
    int distance = parent->merit % DISTANCES;
    return (MtHolderStep){
        .link = link,
        .site = site,
        .parent = holder,
        .depth = (uint8_t)(parent->depth + 1),
        .merit = (uint8_t)(link == MT_LINK_DIRECT ? parent->merit + (distance < DISTANCES - 1)
                                                  : parent->merit - distance),
    };
}

/* The first step of the structure that the pointer stays in, or 0 if it leads out of it. */
static uint16_t find_structure(const MtPaths *paths, uint16_t holder, const MtArrival *arrival)
{
    uint16_t found = arrival->is_like_holder ? holder : 0;
    for (uint16_t number = holder; number; number = mt_paths_step(paths, number)->parent) {
        const MtHolderStep *step = mt_paths_step(paths, number);
        if (step->link != MT_LINK_PASSED && step->site == arrival->site) {
            found = number;
            break;
        }
    }
    const MtHolderStep *step = found ? mt_paths_step(paths, found) : NULL;
    return step && step->link == MT_LINK_LINKED ? step->parent : found;
}

bool mt_paths_repeat_link(const MtPaths *paths, uint16_t holder, uintptr_t place)
{
    const MtHolderStep *step = mt_paths_step(paths, holder);
    return place && step->entry == place &&
           (step->link == MT_LINK_LINKED || mt_paths_step(paths, step->parent)->entry == place);
}

/* Stands for any blocks that follow this step. */
static uint16_t pass_over(MtPaths *paths, uint16_t holder)
{
    while (mt_paths_step(paths, holder)->depth > MAX_DEPTH)
        holder = mt_paths_step(paths, holder)->parent;
    if (mt_paths_step(paths, holder)->link == MT_LINK_PASSED)
        return holder;
    const MtHolderStep step = step_after(paths, holder, MT_LINK_PASSED, 0);
    return intern(paths, &step, holder, MT_URGENCY_PASSING);
}

uint16_t mt_paths_from_step(MtPaths *paths, uint16_t holder, const MtArrival *arrival)
{
    if (holder == MT_STEP_NOWHERE)
        return or_else_stay(0, arrival);
    uint16_t structure = find_structure(paths, holder, arrival);
    uint16_t parent = structure ? structure : holder;
    bool is_too_deep = !structure && mt_paths_step(paths, holder)->depth >= MAX_DEPTH;
    if (is_too_deep && !(parent = pass_over(paths, holder)))
        return or_else_stay(0, arrival);
    MtHolderStep step =
        step_after(paths, parent, structure ? MT_LINK_LINKED : MT_LINK_DIRECT, arrival->site);
    if (arrival->doubt)
        step.merit = (uint8_t)(ranks[MT_LINK_UNKNOWN_HEAP] * DISTANCES + step.merit % DISTANCES);
    if (!is_better(paths, &step, arrival->step))
        return arrival->step;
    step.place = structure ? 0 : arrival->place;
    step.entry = arrival->place <= UINT16_MAX ? (uint16_t)arrival->place : 0;
    uint16_t number =
        intern(paths, &step, parent | (uint32_t)arrival->doubt << 16, arrival->urgency);
    return or_else_stay(number || arrival->step ? number : pass_over(paths, holder), arrival);
}
