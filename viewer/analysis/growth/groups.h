/* Searches a process's series for the most specific groups that grow. Private to this folder.
 *
 * The series form a tree by their frames, innermost first. Each is tested alone, and what is left
 * is tested as a sum at each branch, up to the whole kind. Many small growers on one line become
 * one group. */
#pragma once

#include "viewer/analysis/frames/frame-filter.h"
#include "viewer/analysis/growth/windows.h"
#include "viewer/capture/process.h"

/* Many sums are tried, so a few rises of one can be even by chance. */
enum { MV_MIN_SUM_RISES = 7 };

/* What every part of the search needs. */
typedef struct {
    const MvProcess *process;
    const MvHistory *history;
    const MvNodes *nodes;
    MvFrameFilter *frame_filter; /* May be NULL. */
    MvWindows windows;
} MvGrowthSearch;

typedef struct {
    const MvSiteSeries *series;
    double gain; /* Over the time in which the group grew. */
} MvGroupMember;

typedef struct {
    MvGrower trend;  /* With no stack yet, and with levels that count from an arbitrary one. */
    GArray *members; /* MvGroupMember */
    guint32 node;    /* All of its sites have the same `depth` innermost frames as this stack. */
    guint depth;
    guint32 outer_node; /* And they are all under this one, unless it is 0. */
} MvGroup;

/* Returns the MvGroup of one kind of site. No series is in two of them. */
GArray *mv_find_groups(const MvGrowthSearch *search, MtSiteKind kind);

/* Orders two frames by their code, whoever called it. */
int mv_compare_frames(const MvNodes *nodes, guint32 first, guint32 second);
