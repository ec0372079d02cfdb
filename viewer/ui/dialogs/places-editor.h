/* Entries for a sysroot, debug folders and source maps, each with a button to browse. */
#pragma once

#include "viewer/ui/model/settings.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvPlacesEditor, mv_places_editor, MV, PLACES_EDITOR, GtkGrid)

void mv_places_editor_set(MvPlacesEditor *self, const MvPlaces *places);

/* Fails, naming the entry's part, if a path does not exist or a map has no "=". */
gboolean mv_places_editor_get(MvPlacesEditor *self, MvPlaces *out, GError **error);

/* The source file that was not found, from which browsing makes a map. May be NULL. */
void mv_places_editor_set_missing_source(MvPlacesEditor *self, const char *path);
