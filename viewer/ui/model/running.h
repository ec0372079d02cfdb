/* The device's processes as the window lists them: those that grow first, and then by size. */
#pragma once

#include "viewer/analysis/growth/device-growth.h"
#include "viewer/link/process-list.h"

typedef struct {
    const MvListedProcess *process;
    guint64 bytes_per_hour; /* Of steady growth in its RSS. */
    guint64 risen_bytes;    /* If it rose, but not steadily. */
    guint64 judged_ticks;   /* For how long it has had no steady growth; 0 if unknown. */
} MvRunningRow;

/* MvRunningRow, borrowing from `processes`, for each whose name, command, user or pid has `search`
 * in it. */
GArray *mv_rank_running(const GArray *processes, const MvDeviceGrowth *growth, const char *search);

/* A process that nobody has watched for long enough is never said not to grow. */
char *mv_running_row_describe_growth(const MvRunningRow *row);

/* A word or two: whether it is traced, or what keeps it from being attached to. May be NULL. */
const char *mv_listed_process_describe_state(const MvListedProcess *process);

/* A sentence on what can be done with it. */
char *mv_listed_process_advise(const MvListedProcess *process);
