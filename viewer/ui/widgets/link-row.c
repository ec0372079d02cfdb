#include "viewer/ui/widgets/link-row.h"

#include "viewer/ui/widgets/helpers.h"

struct _MvLinkRow {
    GtkListBoxRow parent;
    GtkContainer *box;
    GtkImage *icon;
    GtkLabel *text;
    GtkLabel *note;
    GtkWidget *arrow;
    const char *icon_name;
    const char *style;
};

G_DEFINE_TYPE(MvLinkRow, mv_link_row, GTK_TYPE_LIST_BOX_ROW)

MvLinkRow *mv_link_list_get_row(GtkListBox *list, guint index)
{
    if (!gtk_list_box_get_row_at_index(list, (int)index))
        gtk_list_box_insert(list, g_object_new(mv_link_row_get_type(), "visible", TRUE, NULL), -1);
    return MV_LINK_ROW(gtk_list_box_get_row_at_index(list, (int)index));
}

void mv_link_list_truncate(GtkListBox *list, guint count)
{
    for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index(list, (int)count));)
        gtk_widget_destroy(GTK_WIDGET(row));
}

void mv_link_row_show(MvLinkRow *self, const char *icon, const char *style, const char *markup,
                      const char *note, gboolean is_link)
{
    if (g_intern_string(icon) != self->icon_name)
        gtk_image_set_from_icon_name(self->icon, icon, GTK_ICON_SIZE_MENU);
    if (self->style && self->style != g_intern_string(style))
        mv_widget_set_class(self->icon, self->style, FALSE);
    if (style)
        mv_widget_add_class(self->icon, style);
    self->icon_name = g_intern_string(icon);
    self->style = g_intern_string(style);
    if (!g_str_equal(gtk_label_get_label(self->text), markup))
        gtk_label_set_markup(self->text, markup);
    mv_label_show(self->note, note);
    mv_widget_set_accessible_name(self, gtk_label_get_text(self->text));
    gtk_widget_set_visible(self->arrow, is_link);
    gtk_list_box_row_set_activatable(GTK_LIST_BOX_ROW(self), is_link);
}

void mv_link_row_append(MvLinkRow *self, GtkWidget *widget)
{
    gtk_container_add(self->box, widget);
}

static void mv_link_row_class_init(MvLinkRowClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget, "/memview/widgets/link-row.ui");
    gtk_widget_class_bind_template_child(widget, MvLinkRow, box);
    gtk_widget_class_bind_template_child(widget, MvLinkRow, icon);
    gtk_widget_class_bind_template_child(widget, MvLinkRow, text);
    gtk_widget_class_bind_template_child(widget, MvLinkRow, note);
    gtk_widget_class_bind_template_child(widget, MvLinkRow, arrow);
}

static void mv_link_row_init(MvLinkRow *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
