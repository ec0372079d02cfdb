/* One pprof profile from several devices, with the four columns of Go's heap profiles. */
#pragma once

#include "viewer/report/report.h"

enum { MV_PPROF_STACK_METRICS = 1 << MV_METRIC_ALLOCATED | 1 << MV_METRIC_LIVE };

typedef struct MvPprof MvPprof;

/* `shown` is what pprof shows by default: MV_METRIC_LIVE or MV_METRIC_ALLOCATED. */
MvPprof *mv_pprof_new(MvMetric shown);
void mv_pprof_free(MvPprof *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvPprof, mv_pprof_free)

/* `result` has a frame filter, and is not kept. `device` may be NULL. Otherwise it labels the
 * samples, and the profile shows the present: it has the time of this call, and a process that
 * has ended has no memory in use. */
void mv_pprof_add(MvPprof *self, const MvResult *result, const char *device);

/* Call it once, after at least one result. */
gboolean mv_pprof_finish(MvPprof *self, FILE *out, GError **error);
