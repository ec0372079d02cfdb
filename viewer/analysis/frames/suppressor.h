/* Applies suppressions during one query, and counts what each hides. */
#pragma once

#include "viewer/analysis/frames/suppressions.h"

typedef struct {
    const MvSuppression *rule;
    guint64 bytes;
    guint64 blocks;
    guint64 bytes_per_hour;
} MvSuppressedCounts;

typedef struct {
    MvSuppressions *rules; /* May be NULL. */
    MvResolver *resolver;
    GArray *hidden;       /* MvSuppressedCounts, for each rule. */
    GHashTable *verdicts; /* By node. */
} MvSuppressor;

/* Takes references to `rules` and `resolver`. Rules need a resolver. */
void mv_suppressor_init(MvSuppressor *self, MvSuppressions *rules, MvResolver *resolver);
void mv_suppressor_clear(MvSuppressor *self);

/* The counts of the rule that hides the stack, or NULL. */
MvSuppressedCounts *mv_suppressor_find(MvSuppressor *self, guint32 node);
