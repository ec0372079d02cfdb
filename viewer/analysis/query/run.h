/* Runs a query. Call these on the thread that updates the capture. */
#pragma once

#include "viewer/analysis/query/result.h"

/* Returns NULL if it is cancelled, or if the file is no longer what was indexed. */
MvResult *mv_query_run(const MvQuery *query, MvCapture *capture, GCancellable *cancellable,
                       GError **error);
/* Fails if the capture lacks the query's pid, thread, time, event or generation. */
gboolean mv_query_check(const MvQuery *query, const MvCapture *capture, GError **error);
