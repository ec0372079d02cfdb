#include "collector/model/series.h"

#include "collector/base/clock.h"

#include <string.h>

enum {
    LEVELS = 5,
    SITE_LEVEL = LEVELS - 1,
    GAIN_SLOTS = 256,
    MAX_REPLACEMENTS = 2,
    MAX_RETIRED = 16,
    FADING_SHARE = 64
};

/* The deeper groups see through allocation wrappers. */
static const uint8_t depths[LEVELS] = { 0, 1, 3, 6, MT_WHOLE_STACK };

/* A site, with the hash that it has at each level. */
typedef struct {
    const MtStacks *stacks;
    uint32_t node;
    uint16_t thread;
    uint8_t kind;
    uint32_t hashes[LEVELS];
} Key;

static Key make_key(const MtStacks *stacks, uint32_t node, uint16_t thread, uint8_t kind)
{
    Key key = { stacks, node, thread, .kind = kind };
    for (unsigned level = 0; level < SITE_LEVEL; level++)
        key.hashes[level] =
            mt_index_mix(mt_stacks_hash_inner_frames(stacks, node, depths[level]), kind);
    key.hashes[SITE_LEVEL] = mt_index_mix(node, (uint32_t)thread << 8 | kind);
    return key;
}

static uint32_t hash_series(const void *items, uint32_t position)
{
    return ((const MtSeries *)items)[position].hash;
}

static MtSeries *find(const MtSeriesSet *set, const Key *key, unsigned level)
{
    uint32_t hash = key->hashes[level];
    const uint32_t *slot;
    for (uint32_t attempt = 0;
         set->index.slots && *(slot = mt_index_slot(&set->index, hash, attempt)); attempt++) {
        MtSeries *series = &set->all.items[*slot - 1];
        if (series->hash == hash && !series->is_retired && series->kind == key->kind &&
            series->depth == depths[level] &&
            (level == SITE_LEVEL ? series->node == key->node && series->thread == key->thread
                                 : mt_stacks_share_inner_frames(key->stacks, series->node,
                                                                key->node, series->depth)))
            return series;
    }
    return NULL;
}

/* The most specific series at `*level` or below, or NULL. */
static MtSeries *find_from(const MtSeriesSet *set, const Key *key, unsigned *level)
{
    MtSeries *series;
    while (!(series = find(set, key, *level)) && *level)
        --*level;
    return series;
}

static void add_to_index(MtSeriesSet *set, uint32_t position)
{
    uint32_t attempt = 0;
    while (*mt_index_slot(&set->index, set->all.items[position].hash, attempt))
        attempt++;
    *mt_index_slot(&set->index, set->all.items[position].hash, attempt) = position + 1;
}

static MtSeries *start(MtSeriesSet *set, const Key *key, unsigned level, size_t weight)
{
    MtSeries *series = mt_index_reserve(&set->index, set->all.items, set->all.count, hash_series)
                           ? mt_array_push(&set->all)
                           : NULL;
    if (!series)
        return NULL;
    *series = (MtSeries){ ++set->last_id,  key->hashes[level],
                          key->node,       level == SITE_LEVEL ? key->thread : 0,
                          key->kind,       depths[level],
                          .weight = weight };
    add_to_index(set, set->all.count - 1);
    set->site_series_count += level == SITE_LEVEL;
    set->group_count += level && level < SITE_LEVEL;
    return series;
}

static void retire(MtSeriesSet *set, MtSeries *series)
{
    series->is_retired = true;
    set->retired_count++;
    set->site_series_count -= series->depth == MT_WHOLE_STACK;
    set->group_count -= series->depth != MT_WHOLE_STACK;
}

/* Its past goes to the next group, in such a way that the group's present value stays. A viewer
 * that has both series, and one that gets only the group, then see the same sum. */
static void give_past_to_group(const MtSeriesSet *set, const MtStacks *stacks,
                               const MtSeries *series)
{
    unsigned level = 0;
    while (depths[level + 1] < series->depth)
        level++;
    const Key key = make_key(stacks, series->node, series->thread, series->kind);
    MtSeries *group = find_from(set, &key, &level);
    for (uint32_t i = 0; group && i < MT_MAX_INTERVALS; i++)
        group->values[i] += series->values[i] - series->value;
}

static void remove_retired(MtSeriesSet *set, const MtStacks *stacks, bool waits_for_viewers)
{
    for (uint32_t i = 0; i < set->all.count; i++) {
        MtSeries *series = &set->all.items[i];
        if (series->is_retired && !(waits_for_viewers && mt_is_unsent(series->epoch))) {
            give_past_to_group(set, stacks, series);
            series->id = 0;
            set->retired_count--;
        }
    }
    for (uint32_t i = 0; i < set->all.count; i++) {
        if (!set->all.items[i].id)
            set->all.items[i--] = set->all.items[--set->all.count];
    }
    memset(set->index.slots, 0, set->index.capacity * sizeof *set->index.slots);
    for (uint32_t i = 0; i < set->all.count; i++)
        add_to_index(set, i);
}

static MtSeries *find_lightest(const MtSeriesSet *set, bool takes_sites, bool takes_groups)
{
    MtSeries *lightest = NULL;
    for (uint32_t i = 0; i < set->all.count; i++) {
        MtSeries *series = &set->all.items[i];
        if (series->depth && !series->is_retired &&
            (series->depth == MT_WHOLE_STACK ? takes_sites : takes_groups) &&
            (!lightest || series->weight < lightest->weight))
            lightest = series;
    }
    return lightest;
}

static bool make_room(MtSeriesSet *set, bool is_site, size_t weight)
{
    if (is_site ? set->site_series_count < MT_MAX_SITE_SERIES
                : set->group_count < MT_MAX_GROUP_SERIES)
        return true;
    /* The margin keeps two of one weight from taking turns. */
    if (set->replacements[is_site] == MAX_REPLACEMENTS || weight / 2 <= set->least_weights[is_site])
        return false;
    MtSeries *lightest = find_lightest(set, is_site, !is_site);
    if (weight / 2 <= (set->least_weights[is_site] = lightest->weight))
        return false;
    retire(set, lightest);
    set->replacements[is_site]++;
    return true;
}

static size_t magnitude(size_t value)
{
    return (intptr_t)value < 0 ? -value : value;
}

/* A group of more frames is worth less, since its series only refines another's. */
static size_t group_weight(size_t gain, unsigned depth)
{
    return magnitude(gain) >> depth;
}

static void split_off_group(MtSeriesSet *set, const Key *key, unsigned level, size_t change)
{
    if (set->group_count == MT_MAX_GROUP_SERIES && !set->gains)
        set->gains = mt_budget_take(GAIN_SLOTS * sizeof *set->gains);
    intptr_t only_gain = 0;
    intptr_t *gain = set->gains ? &set->gains[key->hashes[level] % GAIN_SLOTS] : &only_gain;
    *gain = (intptr_t)((size_t)*gain + change);
    *gain = *gain > 0 ? *gain : 0;
    size_t weight = group_weight((size_t)*gain, depths[level]);
    if (make_room(set, false, weight) && start(set, key, level, weight))
        *gain = 0;
}

bool mt_series_add_change(MtSeriesSet *set, const MtStacks *stacks, const MtSite *site,
                          size_t before, size_t after, bool may_split)
{
    const Key key = make_key(stacks, site->node, site->thread, site->kind);
    unsigned level = SITE_LEVEL;
    MtSeries *series = find_from(set, &key, &level);
    if (!series && !(series = start(set, &key, 0, 0)))
        return false;
    series->value += after - before;
    mt_mark_changed(&series->epoch);
    size_t site_weight = before > after ? before : after;
    size_t weight = level == SITE_LEVEL ? site_weight : group_weight(series->value, series->depth);
    if (series->weight < weight)
        series->weight = weight;
    /* Series must not take the memory that blocks and stacks need. */
    if (!may_split || level == SITE_LEVEL || mt_budget_used() > mt_budget_limit() / 8 * 7)
        return true;
    if (make_room(set, true, site_weight))
        start(set, &key, SITE_LEVEL, site_weight);
    if (level + 1 < SITE_LEVEL)
        split_off_group(set, &key, level + 1, after - before);
    return true;
}

void mt_series_close(MtSeriesSet *set, const MtStacks *stacks, uint32_t position)
{
    for (uint32_t i = 0; i < set->all.count; i++) {
        MtSeries *series = &set->all.items[i];
        series->values[position] = series->value;
        series->weight -= series->weight / FADING_SHARE;
    }
    if (set->retired_count >= MAX_RETIRED / 2)
        remove_retired(set, stacks, set->retired_count < MAX_RETIRED);
    memset(set->replacements, 0, sizeof set->replacements);
    memset(set->least_weights, 0, sizeof set->least_weights);
}

void mt_series_drop_interval(MtSeriesSet *set, uint32_t position, uint32_t count)
{
    for (uint32_t i = 0; i < set->all.count; i++) {
        size_t *values = set->all.items[i].values;
        memmove(&values[position], &values[position + 1], (count - position - 1) * sizeof *values);
    }
}

void mt_series_shrink(MtSeriesSet *set, const MtStacks *stacks, uint32_t count)
{
    if (set->all.capacity <= count + MT_SITE_KINDS)
        return;
    for (uint32_t i = 0; i < set->all.count; i++)
        set->all.items[i].weight = magnitude(set->all.items[i].value);
    while (set->site_series_count + set->group_count > count)
        retire(set, find_lightest(set, true, true));
    remove_retired(set, stacks, false);
    MtSeries *kept = mt_budget_take(set->all.count * sizeof *kept);
    if (!kept)
        return;
    memcpy(kept, set->all.items, set->all.count * sizeof *kept);
    mt_budget_give_back(set->all.items, set->all.capacity * sizeof *kept);
    set->all.items = kept;
    set->all.capacity = set->all.count;
}

void mt_series_clear(MtSeriesSet *set)
{
    mt_array_clear(&set->all);
    mt_index_clear(&set->index);
    mt_budget_give_back(set->gains, GAIN_SLOTS * sizeof *set->gains);
    *set = (MtSeriesSet){ 0 };
}
