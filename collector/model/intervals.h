/* The time axis of a process's growth history: a bounded list of intervals that covers its life.
 *
 * Each width is a power of two times the shortest, and neighbours merge when the list is full. The
 * pair that merges is the one that matters least, so recent intervals stay narrow, which shows a
 * leak that began late, and so do busy ones, which shows a leak whose load has stopped. */
#pragma once

#include "collector/base/budget.h"
#include "common/format.h"

enum { MT_MAX_INTERVALS = 256, MT_SHORTEST_INTERVAL_TICKS = 250 };

typedef struct {
    uint64_t low_bytes;             /* The heap and the mappings, when their sum was lowest. */
    uint64_t work;                  /* How many messages the process sent. */
    uint64_t measures[MT_MEASURES]; /* The lowest reading of each, plus one. 0 is none. */
    uint32_t site_count;            /* When it was closed. */
    uint32_t epoch;
    uint8_t width_bits;
} MtInterval;

typedef struct {
    MT_ARRAY(MtInterval) closed;
    uint64_t start_tick;
    uint64_t length; /* Of the closed ones together, in shortest intervals. */
    MtInterval open;
} MtIntervals;

static inline uint64_t mt_interval_ticks(const MtInterval *interval)
{
    return (uint64_t)MT_SHORTEST_INTERVAL_TICKS << interval->width_bits;
}

/* When the open interval ends. */
static inline uint64_t mt_intervals_due_tick(const MtIntervals *intervals)
{
    return intervals->start_tick + intervals->length * MT_SHORTEST_INTERVAL_TICKS +
           mt_interval_ticks(&intervals->open);
}

/* Lowers an interval's measures to these readings. */
void mt_interval_add_measures(MtInterval *interval, const uint64_t measures[MT_MEASURES]);

/* Appends the open interval, for which there must be room, and opens the next. Closing visits every
 * site, so many sites make it wider. */
void mt_intervals_close(MtIntervals *intervals, uint32_t site_count);

/* Merges two neighbours, if any two can be. Returns the position of the one with the higher low
 * point, whose values the caller must drop, or UINT32_MAX. */
uint32_t mt_intervals_merge(MtIntervals *intervals);
