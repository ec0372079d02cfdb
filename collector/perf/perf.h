/* Samples and counts perf events. This is all that the rest of the collector sees of it.
 *
 * The kernel copies the registers and the top of the stack into one buffer for each CPU. The
 * collector unwinds the copy, and counts the sample at a site of its process as it does an
 * allocation, so its memory follows distinct stacks. While no event runs, nothing is open. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/model/process.h"
#include "collector/perf/profile.h"
#include "collector/perf/settings.h"
#include "common/perf-format.h"
#include "common/record.h"

/* Starts what the settings ask for.  With `runs_command`, call it just before the
 * command is started. Returns false if they ask for events and none could start. */
bool mt_perf_start(const MtPerfSettings *settings, bool runs_command);

/* A process has joined, and waits for its welcome. `is_owner`: it runs as our user, or root. */
void mt_perf_join(MtProcess *process, bool is_owner);

/* Call it on every turn of the loop. Returns the longest that the loop may then wait, in ms. */
unsigned mt_perf_work(void);

/* Brings the counters up to date, as is done a few times a second. */
void mt_perf_settle(void);

/* The same before a capture ends: no sample is held back, and no name is missing. */
void mt_perf_finish(void);

/* Ends all events. */
void mt_perf_stop(void);

/* Whether the settings name a pid, and it has gone with all its descendants. */
bool mt_perf_has_lost_target(void);

/* `process` is about to be freed. Its samples go to `sum`, unless that is NULL. */
void mt_perf_fold(MtProcess *sum, MtProcess *process);

/* Serves a request if it is one of perf's. A trusted viewer could have started memtraced itself. */
void mt_perf_obey(MtSink *viewer, bool is_trusted, const MtRecord *request);
void mt_perf_viewer_left(const MtSink *viewer);

/* Beside that of processes. */
bool mt_perf_has_news(void);

/* All of this epoch, for live sinks. It comes after modules, processes and nodes. */
void mt_perf_describe_news(MtEncoder *encoder);

/* Events, keys and symbols. It comes after modules, and before any totals. */
void mt_perf_describe(MtEncoder *encoder, uint32_t since);

/* A process's totals and history, about one chunk at a time from `*site`, which starts at 0.
 * Returns whether that was the last. */
bool mt_perf_describe_totals(MtEncoder *encoder, const MtProcess *process, uint32_t since,
                             uint32_t *site);

/* For a snapshot, which has only the nodes that it needs, under ids of its own. */
void mt_perf_visit_nodes(const MtProcess *process, void (*visit)(void *context, uint32_t node),
                         void *context);
void mt_perf_describe_snapshot(MtEncoder *encoder, MtRenumber *renumber, const void *context);

/* What CPU samples would lack on this device, or NULL. */
const char *mt_perf_check(void);

/* Calls `add_line` for each event that runs, for `memtraced status`. */
void mt_perf_list_running(void (*add_line)(void *context, const char *line), void *context);
