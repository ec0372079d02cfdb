/* A list whose cells are asked for as they come into sight. Its owner keeps the data.
 *
 * Signals: "row-selected" (guint), only for what the user does; "row-opened" (guint), for Enter or
 * a double click; "heading-clicked" (int, the column's id). */
#pragma once

#include "viewer/ui/widgets/cell.h"

#define MV_NO_ROW G_MAXUINT

typedef struct {
    int id;
    const char *title;    /* Untranslated. */
    int width_characters; /* 0: all that is left. */
    gboolean is_number;
} MvTableColumn;

typedef void (*MvCellFiller)(gpointer owner, guint row, int column, MvCellContent *out);

typedef struct {
    const char *name; /* For screen readers; untranslated. */
    const MvTableColumn *columns;
    guint column_count;
    MvCellFiller fill;
    gboolean has_function_menu;
    gboolean hides_headings;
} MvTableSpec;

G_DECLARE_FINAL_TYPE(MvTable, mv_table, MV, TABLE, GtkScrolledWindow)

/* `spec` is static. */
void mv_table_set_up(MvTable *self, const MvTableSpec *spec, gpointer owner);

/* Shows the owner's data again, without scrolling. `selected` may be MV_NO_ROW. */
void mv_table_refresh(MvTable *self, guint row_count, guint selected);

/* Scrolls so that the row is at `height`, from 0 at the top to 1. */
void mv_table_reveal(MvTable *self, guint row, float height);

guint mv_table_get_selected(MvTable *self);
/* Returns FALSE if no row is in sight. */
gboolean mv_table_get_rows_in_sight(MvTable *self, guint *first, guint *last);

GtkTreeView *mv_table_get_tree_view(MvTable *self);
GtkTreeViewColumn *mv_table_get_column(MvTable *self, int id);
void mv_table_show_column(MvTable *self, int id, gboolean is_shown);
