/* A profile is a result's stacks, filtered and then merged by name. It has a table of entries and a
 * tree of the calls between them. Making one looks up the symbols of every stack. It never changes,
 * so any thread may read it. */
#pragma once

#include "viewer/analysis/query/result.h"

typedef enum {
    MV_BY_FUNCTION,
    MV_BY_FILE, /* A frame with no source file counts under its module. */
    MV_BY_MODULE,
    MV_BY_LINE, /* A frame with no source line counts under its function. */
    MV_BY_NAME, /* By function, whatever its module. */
} MvGrouping;

typedef enum {
    MV_COLUMN_VALUE,    /* The metric. */
    MV_COLUMN_BLOCKS,   /* Of live, allocated and leaked bytes; an event's samples. */
    MV_COLUMN_CPU,      /* If the result has stacks for it. */
    MV_COLUMN_BASELINE, /* The metric, in the baseline. */
    MV_COLUMNS,
} MvColumn;

typedef struct {
    guint64 self[MV_COLUMNS];
    guint64 total[MV_COLUMNS];
} MvCost;

/* A function, file, module or line. Its total counts a recursive stack once. */
typedef struct {
    const char *name;
    const MvFrame *frame; /* Where it costs the most. */
    guint32 node;         /* The heaviest stack through it, */
    MvResult *result;     /* which is the baseline's if only that has one. */
    MvCost cost;
} MvEntry;

/* A node in the call tree. Call 0 is the root, and a caller comes before its callees. */
typedef struct {
    const MvFrame *frame;
    guint32 entry;
    guint32 caller;
    guint32 first_callee;         /* 0: none. */
    guint32 next;                 /* With the same caller; 0: none. */
    guint32 heaviest;             /* The call, this one or below, where the heaviest stack ends. */
    guint32 node : 28;            /* The heaviest stack that ends here. */
    guint32 is_from_baseline : 1; /* `node` belongs to the baseline. */
    guint32 is_guessed : 1;
    guint32 is_recursive : 1; /* A caller has the same entry. */
} MvCall;

typedef struct {
    MvResult *result;
    MvResult *baseline; /* May be NULL. */
    MvMetric metric;
    guint64 total[MV_COLUMNS];
    gboolean has_column[MV_COLUMNS];
    MvEntry *entries; /* In no order. */
    guint entry_count;
    MvCall *calls;
    guint call_count;

    /* By call; NULL for a column that it does not have. */
    guint64 *call_selves[MV_COLUMNS];
    guint64 *call_totals[MV_COLUMNS];
    GStringChunk *names;
} MvProfile;

/* Both results have a frame filter, and stacks for `metric`. `baseline` may be NULL. One from
 * another capture is matched by names alone, so it may be of another build. */
MvProfile *mv_profile_new(MvResult *result, MvMetric metric, MvResult *baseline,
                          MvGrouping grouping);
MvProfile *mv_profile_ref(MvProfile *self);
void mv_profile_unref(MvProfile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvProfile, mv_profile_unref)

static inline guint64 mv_profile_self(const MvProfile *self, guint32 call, MvColumn column)
{
    return self->has_column[column] ? self->call_selves[column][call] : 0;
}

static inline guint64 mv_profile_total(const MvProfile *self, guint32 call, MvColumn column)
{
    return self->has_column[column] ? self->call_totals[column][call] : 0;
}

/* The result that has the call's `node`. */
static inline MvResult *mv_profile_owner(const MvProfile *self, const MvCall *call)
{
    return call->is_from_baseline ? self->baseline : self->result;
}
