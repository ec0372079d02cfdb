/* Chooses among mv_formats[] for the command line. */
#pragma once

#include "viewer/report/report.h"

/* By `name`, or if that is NULL by how `path` ends, which may be NULL too. */
const MvFormat *mv_format_find(const char *name, const char *path, GError **error);

/* Fails if the format has no way to show what is asked for. */
gboolean mv_format_check(const MvFormat *self, const MvQuery *query, MvMetric metric,
                         gboolean has_baseline, GError **error);
