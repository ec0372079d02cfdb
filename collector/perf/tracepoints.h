/* The kernel's tracepoints and their fields, as tracefs describes them. */
#pragma once

#include "collector/perf/source.h"
#include "collector/perf/support.h"

/* Finds where tracefs is mounted. */
const char *mt_perf_tracefs(const char **folder);

/* Finds `GROUP:EVENT`, its fields, and the one that `spec` names. */
const char *mt_perf_tracepoint_find(const char *name, const MtPerfSpec *spec, MtPerfSource *out);

/* Calls `visit` with each `GROUP:EVENT`. */
const char *mt_perf_tracepoints_list(MtNameVisitor *visit, void *context);
