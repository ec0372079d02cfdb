/* Uprobes: has a file and each process judged by collector/probe before they get one. */
#pragma once

#include "collector/perf/event.h"

/* As mt_perf_kprobe_add(). It fills in `out->place`. */
const char *mt_perf_uprobe_add(MtPerf *perf, const MtPerfSpec *spec, MtPerfSource *out);

/* The problem of a probe that has conditions, where the processes cannot be checked first. */
const char *mt_perf_uprobe_explain_unchecked(const MtPerfSource *source);

/* Call it before any event is put on a process. Returns why that is not safe. Without a problem,
 * `*is_needed` says whether to go on: a probe with conditions skips a process without its file. */
const char *mt_perf_uprobe_admit(MtPerf *perf, MtPerfEvent *event, uint32_t pid, bool *is_needed);
