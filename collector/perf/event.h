/* The events that run or have run. */
#pragma once

#include "collector/perf/series.h"
#include "collector/perf/source.h"
#include "collector/perf/support.h"

enum { MT_MAX_EVENT_USERS = 12 };

/* Where an event stands in the sample log. */
typedef struct {
    uint64_t number; /* Of its latest sample. They count from 1. */
    uint64_t written_number;
    uint64_t left_out; /* Since its latest row. */
    uint32_t chunk;    /* Of that row. */
    uint32_t named_addresses;
} MtLoggedEvent;

typedef struct MtPerfEvent {
    struct MtPerfEvent *next;
    uint16_t id;
    int slot; /* Its place among those that run, or -1. */
    MtPerfSpec spec;
    MtPerfSource source;
    MtPerfWish wish;
    bool is_for_all;    /* Every traced process gets it, not only those that asked. */
    bool is_restricted; /* A viewer needs the device's consent to start or stop it. */
    bool is_kept;       /* It runs on without viewers. */
    const void *users[MT_MAX_EVENT_USERS];
    uint64_t start_tick;
    uint64_t end_tick;
    uint32_t epoch;
    uint64_t probed_address; /* Of a uprobe, in the process that got it last. */

    MtPerfReading closed; /* The sums of the descriptors that it no longer has. */
    MtPerfReading total;
    uint64_t samples;
    uint64_t weight;
    uint64_t dropped; /* By the collector, or by a kernel that does not count them itself. */
    uint64_t throttles;
    uint32_t added_keys;
    MtLoggedEvent log;
    uint32_t counter_epoch;
    MtPerfSeries series;
} MtPerfEvent;

typedef struct {
    MtPerfEvent *first;                               /* In the order of their ids. */
    MtPerfEvent *running[MT_PERF_MAX_RUNNING_EVENTS]; /* By slot; some are NULL. */
    unsigned running_count;
    uint32_t last_id;
} MtPerfEvents;

/* Whether it would show more than the traced programs' own code. */
bool mt_perf_is_restricted(const MtPerfSpec *spec, MtPerfTarget target);

/* Returns the sampled event that already serves this wish, or NULL. */
MtPerfEvent *mt_perf_event_find(MtPerf *perf, const MtPerfSpec *spec, const MtPerfWish *wish,
                                bool is_for_all);

/* Gives it a slot. It has no descriptors yet. */
const char *mt_perf_event_start(MtPerf *perf, const MtPerfSpec *spec, const MtPerfWish *wish,
                                bool is_for_all, MtPerfEvent **out);

/* Its descriptors must be closed. With `never_ran`, viewers don't hear of a new event at all. */
void mt_perf_event_end(MtPerf *perf, MtPerfEvent *event, bool never_ran);

/* Tells viewers of an event that could not start. */
void mt_perf_event_refuse(MtPerf *perf, const MtPerfSpec *spec, const MtPerfWish *wish,
                          const char *problem);

bool mt_perf_events_have_news(MtPerf *perf);
void mt_perf_events_describe(MtPerf *perf, MtEncoder *encoder, uint32_t since);
