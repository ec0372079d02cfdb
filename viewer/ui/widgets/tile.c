#include "viewer/ui/widgets/tile.h"

#include "viewer/ui/widgets/helpers.h"

struct _MvTile {
    GtkButton parent;
    GtkLabel *title;
    GtkLabel *value;
    GtkLabel *note;
};

G_DEFINE_TYPE(MvTile, mv_tile, GTK_TYPE_BUTTON)

void mv_tile_show(MvTile *self, const char *title, const char *value, const char *note,
                  gboolean is_alarming)
{
    g_autofree char *name = g_strdup_printf("%s: %s, %s", title, value, note);
    mv_label_show(self->title, title);
    mv_label_show(self->value, value);
    mv_label_show(self->note, *note ? note : " ");
    mv_widget_set_class(self->value, "grave", is_alarming);
    mv_widget_set_accessible_name(self, name);
}

static void mv_tile_class_init(MvTileClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget, "/memview/widgets/tile.ui");
    gtk_widget_class_bind_template_child(widget, MvTile, title);
    gtk_widget_class_bind_template_child(widget, MvTile, value);
    gtk_widget_class_bind_template_child(widget, MvTile, note);
}

static void mv_tile_init(MvTile *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
