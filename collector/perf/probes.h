/* Kprobes, which become the tracepoints `memtrace_PID:pNUMBER` for as long as they are used. */
#pragma once

#include "collector/perf/source.h"
#include "collector/perf/support.h"

/* Whether this collector could make one. */
const char *mt_perf_kprobes_check(void);

/* Even after a problem, `out->kprobe` may need to be removed. */
const char *mt_perf_kprobe_add(MtPerf *perf, const MtPerfSpec *spec, MtPerfSource *out);

/* All its descriptors must be closed. */
void mt_perf_kprobe_remove(uint32_t number);
