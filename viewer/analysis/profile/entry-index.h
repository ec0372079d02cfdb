/* Finds the profile's entry (a function, file, module or line) that a frame counts under, and adds
 * the entry if it is new. Private to this folder. */
#pragma once

#include "viewer/analysis/profile/profile.h"

typedef struct MvEntryIndex MvEntryIndex;

/* Appends to `entries`, an array of MvEntry, and keeps their names in the profile. */
MvEntryIndex *mv_entry_index_new(const MvProfile *profile, MvGrouping grouping, GArray *entries);
void mv_entry_index_free(MvEntryIndex *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvEntryIndex, mv_entry_index_free)

/* Whether neighbouring frames with one entry are a single call. */
gboolean mv_entry_index_joins_repeats(const MvEntryIndex *self);

/* The index of the entry of a frame of `result`, which is in `module`. */
guint32 mv_entry_index_find(MvEntryIndex *self, const MvResult *result, guint32 module,
                            const MvFrame *frame);
