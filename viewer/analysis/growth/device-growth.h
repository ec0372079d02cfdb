/* What keeps growing on the whole device, whether it is traced or not. */
#pragma once

#include "viewer/analysis/growth/growth.h"

typedef struct {
    MtSeriesKind kind;
    guint64 pid; /* These four are for a process. */
    const char *name;
    gboolean has_ended;
    guint64 serial;   /* 0 if it is not traced. */
    guint64 end_tick; /* Of its readings. */
    MvGrower trend;   /* Its `node` is not used. */
} MvDeviceGrower;

typedef struct {
    gboolean is_known; /* The range has enough history to tell. */
    GArray *list;      /* MvDeviceGrower: the 100 fastest, in order. */
    /* MvDeviceGrower: the running processes that have enough history, and no steady growth. Their
     * trend has only `since_tick`, and the `gained_bytes` of a notable rise. */
    GArray *others;
    guint64 tick; /* The end of the latest interval; 0 if there is none. */
    /* The lowest value in that interval; 0 if unknown, and for processes. */
    guint64 bytes[MT_SERIES_COUNT];
    MvDeviceGrower unsteady; /* What rose most without steady growth, by its `gained_bytes`. */
} MvDeviceGrowth;

void mv_device_growth_init(MvDeviceGrowth *self, const MvCapture *capture, guint64 from_tick,
                           guint64 to_tick);
void mv_device_growth_clear(MvDeviceGrowth *self);
