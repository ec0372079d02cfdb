/* Samples and counts perf events. This is all that the rest of the collector sees of it.
 *
 * The kernel copies the registers and the top of the stack into one buffer for each CPU. The
 * collector unwinds the copy, and counts the sample at a site of its process as it does an
 * allocation, so its memory follows distinct stacks. While no event runs, nothing is open. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/model/process.h"
#include "collector/perf/settings.h"
#include "collector/perf/state.h"
#include "common/perf-format.h"
#include "common/record.h"

/* `perf` starts as zeros. */
void mt_perf_init(MtPerf *perf, MtModel *model);

/* Starts what the settings ask for. With `runs_command`, call it just before the
 * command is started. Returns false if they ask for events and none could start. */
bool mt_perf_start(MtPerf *perf, const MtPerfSettings *settings, bool runs_command);

/* A process has joined, and waits for its welcome. `is_owner`: it runs as our user, or root. */
void mt_perf_join(MtPerf *perf, MtProcess *process, bool is_owner);

/* Call it on every turn of the loop. Returns the longest that the loop may then wait, in ms. */
unsigned mt_perf_work(MtPerf *perf);

/* Brings the counters up to date, as is done a few times a second. */
void mt_perf_settle(MtPerf *perf);

/* The same before a capture ends: no sample is held back, and no name is missing. */
void mt_perf_finish(MtPerf *perf);

/* Ends all events. */
void mt_perf_stop(MtPerf *perf);

/* Whether the settings name a pid, and it has gone with all its descendants. */
bool mt_perf_has_lost_target(MtPerf *perf);

/* `process` is about to be freed. Its samples go to `sum`, unless that is NULL. */
void mt_perf_merge(MtPerf *perf, MtProcess *sum, MtProcess *process);

typedef struct {
    uint64_t id;
    const char *problem;
    size_t events_bytes;
    uint8_t events[MT_PERF_MAX_RUNNING_EVENTS * 3];
} MtPerfAnswer;

/* Serves a request, or returns false if it is not one of perf's. A trusted viewer could have
 * started memtraced itself. The answer names events, so flush the stream before sending it. */
bool mt_perf_obey(MtPerf *perf, MtSink *viewer, bool is_trusted, const MtRecord *request,
                  MtPerfAnswer *out);
void mt_perf_answer(MtSink *viewer, const MtPerfAnswer *answer);
void mt_perf_viewer_left(MtPerf *perf, const MtSink *viewer);

/* Beside that of processes. */
bool mt_perf_has_news(MtPerf *perf);

/* All of this epoch, for live sinks. It comes after modules, processes and nodes. */
void mt_perf_describe_news(MtPerf *perf, MtEncoder *encoder);

/* Events, keys and symbols. It comes after modules, and before any totals. */
void mt_perf_describe(MtPerf *perf, MtEncoder *encoder, uint32_t since);

/* A process's totals and history, about one chunk at a time from `*site`, which starts at 0.
 * Returns whether that was the last. */
bool mt_perf_describe_totals(MtEncoder *encoder, const MtProcess *process, uint32_t since,
                             uint32_t *site);

/* For a snapshot, which has only the nodes that it needs, under ids of its own. */
void mt_perf_visit_nodes(const MtProcess *process, void (*visit)(void *context, uint32_t node),
                         void *context);

/* What CPU samples would lack on this device, or NULL. */
const char *mt_perf_check(MtPerf *perf);

/* Calls `add_line` for each event that runs, for `memtraced status`. */
void mt_perf_list_running(MtPerf *perf, void (*add_line)(void *context, const char *line),
                          void *context);
