/* The parts of an explanation: paths, referrers and retained bytes. Private to this folder. */
#pragma once

#include "viewer/analysis/holders/holders.h"

/* The blocks that are asked about. */
typedef struct {
    const MvHolders *holders;
    const MvScan *scan;
    GHashTable *nodes;
    const guint8 *rows; /* A flag for each step, or NULL for all that have those nodes. */
} MvSubject;

static inline gboolean mv_subject_has(const MvSubject *self, guint32 node)
{
    return node && g_hash_table_contains(self->nodes, GUINT_TO_POINTER(node));
}

static inline gboolean mv_subject_has_row(const MvSubject *self, guint index)
{
    return self->rows ? self->rows[index]
                      : mv_subject_has(
                            self, g_array_index(self->scan->holders.steps, MvStepRow, index).node);
}

/* MvHolderPath, the heaviest first, without their shares. */
GArray *mv_list_paths(const MvSubject *subject);

/* Fills in the referrers, and whether they share blocks. */
void mv_list_referrers(const MvSubject *subject, MvWhy *out);

guint64 mv_sum_retained(const MvSubject *subject);

/* Whether most bytes from the stack `inner` are on paths that pass through blocks from `outer`. */
gboolean mv_is_mostly_below(const MvScan *scan, guint32 inner, guint32 outer);
