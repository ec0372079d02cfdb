/* The history of a process's heaviest sites, from which a viewer tells growth. Each keeps the least
 * that it held in each interval, which short-lived blocks don't move. When the intervals run out,
 * they merge in pairs, so the memory is the same after weeks as after half a minute. */
#pragma once

#include "collector/model/sites.h"

enum { MT_FLOOR_INTERVALS = 128, MT_MAX_FLOOR_SERIES = 1024 };

typedef struct {
    uint32_t site;
    size_t bytes[MT_FLOOR_INTERVALS];
} MtFloorSeries;

typedef struct {
    uint64_t start_tick;
    uint64_t width_ticks;
    uint32_t count;
    uint32_t epochs[MT_FLOOR_INTERVALS]; /* When each interval was closed. */
    MT_ARRAY(MtFloorSeries) series;
} MtFloors;

void mt_floors_init(MtFloors *floors, uint64_t start_tick);

/* Closes the intervals that have passed. Returns whether there were any. */
bool mt_floors_advance(MtFloors *floors, MtSites *sites);

/* For a process that has ended, and has more than `count` series. */
void mt_floors_keep_heaviest(MtFloors *floors, uint32_t count);
