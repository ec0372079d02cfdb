/* What a scan or a residency says about holders, as the stream has it. Each site comes with the
 * node of its stack. */
#pragma once

#include "common/format.h"

#include <glib.h>

typedef struct {
    guint32 number; /* In the stream. */
    guint32 parent; /* An earlier row's index plus one, or 0 if the link is from a root. */
    guint32 depth;
    MtLink link;
    guint32 site;
    guint32 node; /* 0 for blocks that were passed over. */
    guint32 module;
    guint64 place; /* For a mapping, the node of its stack. */
    guint64 span;
    guint64 blocks;
    guint64 bytes;
} MvStepRow;

typedef struct {
    MtHolderRow type;
    guint32 site;
    guint32 node;
    guint32 other; /* The site that holds or retains, or a root's MtLink. */
    guint32 other_node;
    guint64 blocks;
    guint64 bytes;
} MvSumRow;

typedef struct {
    guint32 node;
    guint32 module; /* Of the vtable, or 0. */
    guint64 vtable;
    guint8 preview_bytes;
    guint8 preview[MT_MAX_PREVIEW_BYTES];
} MvExampleRow;

typedef struct {
    GArray *steps;    /* MvStepRow */
    GArray *sums;     /* MvSumRow */
    GArray *examples; /* MvExampleRow */
} MvHolderRows;

static inline MvHolderRows mv_holder_rows_new(void)
{
    return (MvHolderRows){ g_array_new(FALSE, FALSE, sizeof(MvStepRow)),
                           g_array_new(FALSE, FALSE, sizeof(MvSumRow)),
                           g_array_new(FALSE, FALSE, sizeof(MvExampleRow)) };
}

static inline void mv_holder_rows_clear(MvHolderRows *self)
{
    g_array_unref(self->steps);
    g_array_unref(self->sums);
    g_array_unref(self->examples);
}
