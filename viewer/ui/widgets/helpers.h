/* Small things that several widgets do. */
#pragma once

#include "viewer/draw/canvas.h"

#include <gtk/gtk.h>

/* A canvas with the widget's size, font and theme. `cr` may be NULL, for measuring. */
MvCanvas mv_widget_canvas(GtkWidget *widget, cairo_t *cr);

/* A widget's drawing, kept until it is dropped or the widget's size or colours change. */
typedef struct {
    cairo_surface_t *surface;
    MvCanvas made_for;
} MvDrawingCache;

typedef void (*MvPainter)(const MvCanvas *canvas, gpointer widget);
void mv_drawing_cache_show(MvDrawingCache *self, GtkWidget *widget, const MvCanvas *canvas,
                           MvPainter paint);
void mv_drawing_cache_drop(MvDrawingCache *self);

/* Sets the text only if it differs, which keeps the user's selection, and hides an empty label. */
void mv_label_show(GtkLabel *label, const char *text);
/* The same, and frees `text`. */
void mv_label_take(GtkLabel *label, char *text);

void mv_widget_set_accessible_name(gpointer widget, const char *name);
void mv_widget_set_accessible_description(gpointer widget, const char *description);
void mv_widget_add_class(gpointer widget, const char *name);
void mv_widget_set_class(gpointer widget, const char *name, gboolean is_set);
void mv_container_empty(gpointer container);

/* Opens the menu of things to do with the selected function. `event` is NULL for the keyboard. */
void mv_widget_pop_up_function_menu(GtkWidget *widget, const GdkEvent *event);
GMenuModel *mv_function_menu(void);

/* Does not block. `message` need not be printable. `widget` is in the window, and may be NULL. */
void mv_show_error(GtkWidget *widget, const char *title, const char *message);
