/* One thing that keeps growing. */
#pragma once

#include "common/site-kinds.h"
#include "viewer/analysis/growth/trend.h"

enum { MV_CURVE_POINTS = 32, MV_TICKS_PER_HOUR = 3600 * MT_TICKS_PER_SECOND };

/* What the growth of the memory that the kernel charges is split into. */
typedef enum {
    MV_CAUSE_HEAP,
    MV_CAUSE_ALLOCATOR, /* Its overhead, and the free pages that it keeps. */
    MV_CAUSE_MAPPINGS,
    MV_CAUSE_THREAD_STACKS,
    MV_CAUSE_MAIN_STACK,
    MV_CAUSE_SHARED,
    MV_CAUSE_UNEXPLAINED,
    MV_CAUSES,
} MvCause;

/* One site's part of a grower. */
typedef struct {
    guint32 node;
    guint32 site; /* MV_NO_SITE if the process no longer has it. */
    double share; /* A grower's shares add up to 1. */
} MvShare;

#define MV_NO_SITE G_MAXUINT32

/* For a kind that is counted, such as descriptors, "bytes" are that count. */
typedef struct {
    guint32 node; /* Its stack, or the heaviest typical one of a group. 0 if no stack is known. */
    MtSiteKind kind;
    MvCause cause; /* All that is known of it, if it has no stack. */
    guint64 bytes_per_hour;
    guint64 bytes; /* What it held in the end. */
    guint64 gained_bytes;
    guint64 since_tick;
    guint64 until_tick;
    guint rises;
    MvConfidence confidence;
    gboolean is_idle;             /* It grew until the process's load stopped. */
    float curve[MV_CURVE_POINTS]; /* Its floors over the range. */

    GArray *shares;           /* MvShare, or NULL if it has no stack. */
    guint stack_count;        /* More than 1 for a group. */
    guint inner_frames;       /* How many innermost frames of `node` most of a group shares. */
    guint32 outer_node;       /* The innermost call that most of a group is made under. */
    guint64 charged_per_hour; /* What it costs in RAM: measured, or else estimated. */
    guint64 address_space_per_hour; /* 0 for the heap, and for pages of what was mapped earlier. */
} MvGrower;

/* A cause with no stack is in bytes, and has no kind. */
static inline MtUnit mv_grower_unit(const MvGrower *self)
{
    return self->kind < MT_SITE_KINDS ? mt_site_kind(self->kind)->unit : MT_UNIT_BYTES;
}

/* An array of MvGrower that owns their shares. */
GArray *mv_growers_new(void);

/* Scales what it holds and how fast, but not its address space. */
void mv_grower_scale(MvGrower *self, double factor);

/* The fastest first. */
void mv_growers_sort(GArray *growers);

static inline guint64 mv_round_rate(double rate)
{
    return (guint64)CLAMP(rate + 0.5, 0, 0x1p62);
}
