/* A capture's perf events, over a range. */
#pragma once

#include "viewer/capture/capture.h"

/* The samples in which the event's field had one value. */
typedef struct {
    char *label; /* Printable. */
    guint64 number;
    guint64 samples;
    guint64 weight;
} MvKeyResult;

typedef struct {
    MvPerfInfo info;
    const char *name; /* Printable; what a query calls it. Several events can share one. */
    /* What the counter saw in the range, whatever the query's filters. If the event took turns on
     * a PMU it is an estimate. It is before `info.scale`, as weights are. */
    guint64 count;
    guint64 samples;
    guint64 weight;
    guint64 complete_samples;
    GArray *keys; /* MvKeyResult: the heaviest first, or a histogram's in order. NULL: no field. */
} MvEventResult;

/* The name of the sampled event that the user means, or NULL. Its terms may be left out, and "cpu"
 * also stands for a clock or for cycles. */
const char *mv_find_event_name(const MvPerf *perf, const char *typed);

/* The value of a history of MvPoint at `tick`, between its points. `points` may be NULL. */
double mv_history_at(const GArray *points, double tick);

/* A number as an MtKeyForm reads it, in a process of architecture `arch`. Free it. */
char *mv_describe_number(const MvCapture *capture, guint64 form, guint64 number, const char *arch);

/* A key as the event's form reads it, in a process of architecture `arch`. Free it. */
char *mv_describe_key(const MvCapture *capture, const MvPerfInfo *event, guint32 key,
                      const char *arch);

/* A count or a weight in the event's unit: "1.25 s", "1,024" or "3.50 Joules". Free it. */
char *mv_format_amount(const MvPerfInfo *event, guint64 amount);
