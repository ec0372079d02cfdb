/* Draws one cell of a table: its text, with a bar, an expander or a sparkline. It derives from
 * GTK's text renderer so that screen readers can read it, but does its own drawing, which is
 * several times faster. */
#pragma once

#include "viewer/draw/canvas.h"

#include <gtk/gtk.h>

enum { MV_CELL_PADDING = 6, MV_EXPANDER_PIXELS = 16 };

typedef enum { MV_EXPANDER_NONE, MV_EXPANDER_LEAF, MV_EXPANDER_SHUT, MV_EXPANDER_OPEN } MvExpander;

typedef struct {
    char *text; /* Owned, like `note`. Each may be NULL. */
    char *note; /* Faint: after a name, or before a number. */
    gboolean is_number;
    gboolean is_function;
    gboolean is_faint;
    gboolean is_bold;
    gboolean is_code;
    double bar; /* From 0 to 1. */
    MvColour bar_colour;
    int indent_pixels;
    MvExpander expander;
    const float *curve; /* Drawn in place of the text. */
    guint curve_points;
} MvCellContent;

G_DECLARE_FINAL_TYPE(MvCell, mv_cell, MV, CELL, GtkCellRendererText)

/* Takes the strings. */
void mv_cell_set_content(MvCell *self, const MvCellContent *content);
