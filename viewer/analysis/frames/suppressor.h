/* Applies suppressions during one query, and counts what each hides. */
#pragma once

#include "viewer/analysis/frames/suppressions.h"

typedef struct {
    const MvSuppression *rule;
    guint64 bytes;
    guint64 blocks;
    guint64 bytes_per_hour;
} MvHidden;

typedef struct {
    MvSuppressions *rules; /* May be NULL. */
    MvResolver *resolver;
    GArray *hidden;       /* MvHidden, for each rule. */
    GHashTable *verdicts; /* By node. */
} MvHiding;

/* Takes references to `rules` and `resolver`. Rules need a resolver. */
void mv_hiding_init(MvHiding *self, MvSuppressions *rules, MvResolver *resolver);
void mv_hiding_clear(MvHiding *self);

/* The counts of the rule that hides the stack, or NULL. */
MvHidden *mv_hiding_find(MvHiding *self, guint32 node);
