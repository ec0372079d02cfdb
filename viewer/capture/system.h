/* The history of the whole device's memory. */
#pragma once

#include "viewer/capture/findings.h"

typedef struct {
    MtSeriesKind kind;
    guint64 pid;
    guint64 started;
    const char *name;
    GArray *floors; /* MvFloor, by time. One of 0 bytes had no reading. */
} MvSeries;

typedef struct {
    GPtrArray *list; /* MvSeries, in order of appearance. */
    GHashTable *set;
    GArray *intervals; /* MvFloor without bytes: the times that floors cover, at their widths. */
} MvSystem;

MvSystem *mv_system_new(void);
void mv_system_free(MvSystem *self);

/* By the kind, pid and start of `key`. Returns NULL if there is none. */
MvSeries *mv_system_find(const MvSystem *self, const MvSeries *key);
MvSeries *mv_system_add(MvSystem *self, const MvSeries *key);
