/* A capture's processes in the order of their forks, and a result's threads. */
#pragma once

#include "viewer/analysis/query/result.h"

typedef struct {
    MvProcessInfo info;
    guint depth;
    guint64 peak_bytes;
} MvProcessRow;

/* MvProcessRow, each after its parent. Call it on the capture's thread. */
GArray *mv_list_process_tree(const MvCapture *capture);

/* MvThreadResult of all the result's processes, the busiest first. */
GArray *mv_list_threads(const MvResult *result);

/* What a query calls the thread at `index`: its name if no other has that, or else its tid. */
const char *mv_thread_pattern(const GArray *threads, guint index);
