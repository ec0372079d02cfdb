/* The sample log: each sample by itself, with its time, thread and fields, for `memview script`.
 *
 * It goes only to receivers that are live, and is forgotten at each flush. Samples are numbered
 * whether or not they are logged, so a reader can always tell how many it lacks. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/perf/tracees.h"

typedef struct MtLogChunk MtLogChunk;

/* All zeros is empty. */
typedef struct {
    uint32_t epoch;
    MtLogChunk *full_chunks; /* Oldest first. */
    uint64_t second;         /* The one in which `spent_bytes` were logged. */
    size_t spent_bytes;

    /* The chunk under way, and where its rows have left the time and the thread. */
    uint32_t chunk;
    uint64_t time_us;
    uint32_t tid;
    uint64_t names_hash;
    MtWriter rows;
    MtWriter values;
    uint8_t row_bytes[16 << 10];
    uint8_t value_bytes[48 << 10];
} MtPerfLog;

/* `raw` is the record of a tracepoint or probe, or empty. */
void mt_perf_log_add(MtPerf *perf, MtPerfEvent *event, MtPerfTracee *tracee,
                     const MtPerfIdentity *identity, uint32_t node, MtCursor raw);

/* The kernel has dropped `count` records. */
void mt_perf_log_loss(MtPerf *perf, uint64_t count);

/* Sends this epoch's part to the live sinks, with values only to those that may see them. */
void mt_perf_log_send(MtPerf *perf, MtEncoder *encoder);
