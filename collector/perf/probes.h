/* Defines kprobes and uprobes, which become the tracepoints `memtrace_PID:pNUMBER` for as long as
 * they are used. */
#pragma once

#include "collector/perf/source.h"
#include "collector/perf/support.h"

/* Whether this collector could make one. */
const char *mt_perf_probes_check(MtProbeKind kind);

/* Even after a problem, `out->probe` may need to be removed. `place` is in the kernel's syntax. */
const char *mt_perf_kprobe_add(MtPerf *perf, const MtPerfSpec *spec, MtPerfSource *out);
const char *mt_perf_probe_add(const MtPerfSpec *spec, const char *place, MtPerfSource *out);

/* All its descriptors must be closed. */
void mt_perf_probe_remove(MtProbeKind kind, uint32_t number);
