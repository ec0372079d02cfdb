/* A list model that holds nothing but a count. What the rows show is looked up as they are drawn,
 * so a new result costs only the rows in sight. */
#pragma once

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvRowNumbers, mv_row_numbers, MV, ROW_NUMBERS, GObject)

MvRowNumbers *mv_row_numbers_new(guint count);

/* Adds or removes rows at the end, with a signal for each. */
void mv_row_numbers_resize(MvRowNumbers *self, guint count);

static inline guint mv_row_number(const GtkTreeIter *iter)
{
    return GPOINTER_TO_UINT(iter->user_data);
}
