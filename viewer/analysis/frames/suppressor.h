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
    GArray *hidden; /* MvSuppressedCounts, for each rule. */
    /* By node: for each class of leak, and last for growth. */
    GHashTable *verdicts[MT_LEAK_INTERIOR + 2];
} MvSuppressor;

/* Takes references to `rules` and `resolver`. Rules need a resolver. */
void mv_suppressor_init(MvSuppressor *self, MvSuppressions *rules, MvResolver *resolver);
void mv_suppressor_clear(MvSuppressor *self);

/* The counts of the rule that hides the stack's leak or its growth, or NULL. */
MvSuppressedCounts *mv_suppressor_find_leak(MvSuppressor *self, guint32 node, MtLeakClass class);
MvSuppressedCounts *mv_suppressor_find_growth(MvSuppressor *self, guint32 node);
