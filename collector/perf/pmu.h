/* The events that performance monitoring units describe in sysfs. */
#pragma once

#include "collector/perf/source.h"
#include "collector/perf/support.h"

/* The folder of all PMUs. Tests point it at their own. */
extern const char *mt_perf_pmu_folder;

/* Finds `PMU/TERMS/`, or without terms, an event of that name in any PMU. */
const char *mt_perf_pmu_find(const MtPerfSpec *spec, MtPerfSource *out);

/* Calls `visit` with each `PMU/EVENT/`. */
void mt_perf_pmu_list(MtNameVisitor *visit, void *context);
