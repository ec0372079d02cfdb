/* One of the Overview's figures: a title, a large value and a note. It is a button. */
#pragma once

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvTile, mv_tile, MV, TILE, GtkButton)

void mv_tile_show(MvTile *self, const char *title, const char *value, const char *note,
                  gboolean is_alarming);
