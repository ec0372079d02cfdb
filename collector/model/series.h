/* Which sites of a process share a history.
 *
 * Every change of a site's bytes is added to exactly one series, so series add up to the process
 * whatever the number of sites. A series belongs to one site, or to the group of all sites whose
 * innermost frames are the same, or to a whole kind. A change goes to the most specific one that
 * there is. Only differences between a series' values mean anything, since it may start or end at
 * any time. */
#pragma once

#include "collector/model/intervals.h"
#include "collector/model/sites.h"
#include "collector/model/stacks.h"

enum { MT_MAX_SITE_SERIES = 384, MT_MAX_GROUP_SERIES = 128 };

typedef struct {
    uint32_t id;
    uint32_t hash;
    uint32_t node; /* A group's is that of any of its sites. */
    uint16_t thread;
    uint8_t kind;
    uint8_t depth; /* How many innermost frames its sites share, or MT_WHOLE_STACK. */
    uint32_t epoch;
    bool is_retired; /* It takes no more changes, and goes once viewers have its last ones. */
    size_t weight;   /* The lightest makes way for a new series. It fades while nothing changes. */
    size_t value;    /* These wrap: a series can go below where it started. */
    size_t values[MT_MAX_INTERVALS];
} MtSeries;

/* All zeros is empty. */
typedef struct {
    MT_ARRAY(MtSeries) all;
    MtIndex index;
    uint32_t last_id;
    uint32_t site_series_count;
    uint32_t group_count;
    uint32_t retired_count;
    /* These two are for this interval: first for the series of groups, then for those of sites. */
    uint32_t replacements[2];
    size_t least_weights[2]; /* No series weighs less. */
    intptr_t *gains; /* Of the groups that have no series, by their hashes; NULL until needed. */
} MtSeriesSet;

/* Adds a change of `site` from `before` to `after`. With `may_split`, the site or its group may get
 * a series of its own, for later changes. Returns false past the memory limit. */
bool mt_series_add_change(MtSeriesSet *set, const MtStacks *stacks, const MtSite *site,
                          size_t before, size_t after, bool may_split);

/* Stores each series' value as that of this interval. */
void mt_series_close(MtSeriesSet *set, const MtStacks *stacks, uint32_t position);

/* Removes one of `count` intervals. */
void mt_series_drop_interval(MtSeriesSet *set, uint32_t position, uint32_t count);

/* Merges the lightest series into their groups until `count` are left, and frees their memory. */
void mt_series_shrink(MtSeriesSet *set, const MtStacks *stacks, uint32_t count);

void mt_series_clear(MtSeriesSet *set);
