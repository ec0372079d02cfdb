/* The frame that the user has selected, given as a position in one whole stack. Each page finds its
 * own row from that, so the selection survives a new result and a change of page. A selection never
 * changes. */
#pragma once

#include "viewer/analysis/findings/finding.h"
#include "viewer/analysis/profile/tree.h"

typedef struct {
    MvResult *result; /* Keeps the frames alive. */
    GArray *stack;    /* MvStackFrame, innermost first. Never empty. */
    guint index;
    MvMetric metric;    /* What its source is annotated with. */
    gboolean is_chosen; /* By the user, rather than for being the heaviest. */
    char *summary;      /* Its cost, in words. May be NULL. */
} MvSelection;

/* These take `summary`. The first selects the first frame that is the user's to fix. */
MvSelection *mv_selection_new_for_stack(MvResult *result, guint32 node, MvMetric metric,
                                        char *summary);
MvSelection *mv_selection_new_for_row(const MvRow *row, gboolean is_bottom_up, MvMetric metric,
                                      char *summary);
MvSelection *mv_selection_new_for_entry(const MvEntry *entry, MvMetric metric, char *summary);

/* Returns NULL if the finding has no stack. */
MvSelection *mv_selection_new_for_finding(MvResult *result, const MvFinding *finding);
/* Its stack is the one frame that stands for the variable's declaration. */
MvSelection *mv_selection_new_for_variable(MvResult *result, const MvFrame *frame, char *summary);

MvSelection *mv_selection_ref(MvSelection *self);
void mv_selection_unref(MvSelection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvSelection, mv_selection_unref)

const MvFrame *mv_selection_frame(const MvSelection *self);

/* The selection's row if the user chose it and the tree has it, or else the end of the heaviest
 * path. `self` may be NULL. Returns NULL for an empty tree. */
MvRow *mv_selection_find_row(const MvSelection *self, MvTree *tree, gboolean is_bottom_up,
                             gboolean *is_chosen);

/* The frames, one a line, for the clipboard. */
char *mv_selection_to_text(const MvSelection *self);

/* Numbers that stand for a path of names, in every result and capture. */
guint64 mv_path_id(guint64 parent_id, const char *name);
guint64 mv_stack_id(const GArray *stack);
