/* A row of a list: an icon, a sentence, a faint note, and an arrow if it leads somewhere. */
#pragma once

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvLinkRow, mv_link_row, MV, LINK_ROW, GtkListBoxRow)

/* The list's row at `index`, which is at most its count, and is added if need be. */
MvLinkRow *mv_link_list_get_row(GtkListBox *list, guint index);
void mv_link_list_truncate(GtkListBox *list, guint count);

/* `style` is a class for the icon. It and `note` may be NULL. */
void mv_link_row_show(MvLinkRow *self, const char *icon, const char *style, const char *markup,
                      const char *note, gboolean is_link);
void mv_link_row_append(MvLinkRow *self, GtkWidget *widget);
