/* Starts and stops events, and puts them on processes. */
#pragma once

#include "collector/model/process.h"
#include "collector/perf/event.h"
#include "collector/perf/support.h"

typedef struct {
    bool expects_command;
    uint64_t tended_tick;
    uint32_t last_root;
} MtPerfControl;

/* Starts it on its target. A traced target means all that run now or join later, unless `only` is
 * given. If it runs already, `*is_new` is false. */
const char *mt_perf_control_start(MtPerf *perf, const MtPerfSpec *spec, const MtPerfWish *wish,
                                  MtProcess *only, MtPerfEvent **out, bool *is_new);

/* The next start with a traced target also covers the command that the collector is about to run.
 */
void mt_perf_control_expect_command(MtPerf *perf, bool is_expected);

/* `never_ran` is as for mt_perf_event_end(). */
void mt_perf_control_stop(MtPerf *perf, MtPerfEvent *event, bool never_ran);

/* Gives a process that has just joined its earlier samples, and the events that are for all. */
void mt_perf_control_welcome(MtPerf *perf, MtProcess *process);

/* Whether the process has an event of this name. */
bool mt_perf_control_has(MtPerf *perf, const MtProcess *process, const char *name);

/* Reads the buffers and the counters, and lets go of what has ended. */
void mt_perf_control_tend(MtPerf *perf, bool releases_all);
