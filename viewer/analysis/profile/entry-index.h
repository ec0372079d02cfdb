/* Gives each frame its entry in a profile. Private to this folder. */
#pragma once

#include "viewer/analysis/profile/profile.h"

typedef struct MvCatalog MvCatalog;

/* Appends to `entries`, an array of MvEntry, and keeps their names in the profile. */
MvCatalog *mv_catalog_new(const MvProfile *profile, MvGrouping grouping, GArray *entries);
void mv_catalog_free(MvCatalog *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvCatalog, mv_catalog_free)

/* Whether neighbouring frames with one entry are a single call. */
gboolean mv_catalog_joins_repeats(const MvCatalog *self);

/* The index of the entry of a frame of `result`, which is in `module`. */
guint32 mv_catalog_find(MvCatalog *self, const MvResult *result, guint32 module,
                        const MvFrame *frame);
