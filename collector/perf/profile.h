/* The samples of one process: totals by site, and each event's history. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/model/events.h"
#include "collector/model/process.h"
#include "collector/perf/support.h"

/* Samples that have everything in common. */
typedef struct {
    uint32_t node;
    uint32_t key;
    uint16_t thread;
    uint16_t event;
    uint32_t epoch;
    uint64_t count;
    uint64_t weight;
} MtPerfSite;

enum { MT_PERF_BATCH_ROWS = 128 };

/* Samples of this tick, so that a busy site takes one row. */
typedef struct {
    uint32_t process;
    uint32_t site;
    uint64_t count;
    uint64_t weight;
} MtPerfRow;

/* The samples of one epoch, encoded for live receivers. */
typedef struct {
    uint32_t epoch;
    uint64_t tick;
    bool has_batch;
    MtWriter writer;
    MtEventChunk *full_chunks;
    MtPerfRow batch[MT_PERF_BATCH_ROWS];
    uint8_t bytes[32 << 10];
} MtPerfNews;

/* Adds them to the totals, and to the news. Returns false past the memory limit. */
bool mt_perf_profile_add(MtPerf *perf, MtProcess *process, const MtPerfSite *samples);

/* Adds a point to each history that has risen since `quiet_tick`. */
void mt_perf_profile_tend(MtProcess *process, uint64_t quiet_tick);

/* Gives the samples so far the present tick. Call it before the clock moves on. */
void mt_perf_profiles_stamp(MtPerf *perf);

/* The new sites, samples and points of this epoch. */
void mt_perf_profiles_describe_news(MtPerf *perf, MtEncoder *encoder);

/* Returns false when there is more to come: about one chunk is written at a
 * time, from `*site`. */
bool mt_perf_profile_describe(MtEncoder *encoder, const MtProcess *process, uint32_t since,
                              uint32_t *site);

/* Its sites, one after another; NULL past the last. */
const MtPerfSite *mt_perf_profile_site(const MtProcess *process, uint32_t id);

/* Frees the samples of `process`, after adding them to `sum` unless that is NULL. */
void mt_perf_profile_merge(MtProcess *sum, MtProcess *process);
