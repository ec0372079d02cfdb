#include "viewer/ui/widgets/helpers.h"
#include "viewer/base/text.h"

static MvColour look_up_colour(GtkStyleContext *style, const char *name, MvColour fallback)
{
    GdkRGBA colour;
    return gtk_style_context_lookup_color(style, name, &colour)
               ? (MvColour){ colour.red, colour.green, colour.blue }
               : fallback;
}

static PangoLayout *get_layout(GtkWidget *widget)
{
    PangoLayout *layout = g_object_get_data(G_OBJECT(widget), "mv-layout");
    if (!layout || pango_layout_get_context(layout) != gtk_widget_get_pango_context(widget)) {
        layout = gtk_widget_create_pango_layout(widget, NULL);
        g_object_set_data_full(G_OBJECT(widget), "mv-layout", layout, g_object_unref);
    }
    return layout;
}

MvCanvas mv_widget_canvas(GtkWidget *widget, cairo_t *cr)
{
    GtkStyleContext *style = gtk_widget_get_style_context(widget);
    return (MvCanvas){
        .cr = cr,
        .layout = get_layout(widget),
        .width = gtk_widget_get_allocated_width(widget),
        .height = gtk_widget_get_allocated_height(widget),
        .ink = look_up_colour(style, "theme_fg_color", (MvColour){ 0, 0, 0 }),
        .paper = look_up_colour(style, "theme_base_color", (MvColour){ 1, 1, 1 }),
        .accent = look_up_colour(style, "theme_selected_bg_color", MV_BLUE),
    };
}

void mv_drawing_cache_show(MvDrawingCache *self, GtkWidget *widget, const MvCanvas *canvas,
                           MvPainter paint)
{
    const MvCanvas *old = &self->made_for;
    double scale = 0;
    if (self->surface)
        cairo_surface_get_device_scale(self->surface, &scale, NULL);
    if (old->width != canvas->width || old->height != canvas->height ||
        old->paper.red != canvas->paper.red || scale != gtk_widget_get_scale_factor(widget))
        mv_drawing_cache_drop(self);
    if (!self->surface) {
        int factor = gtk_widget_get_scale_factor(widget);
        self->surface = gdk_window_create_similar_image_surface(
            gtk_widget_get_window(widget), CAIRO_FORMAT_RGB24, canvas->width * factor,
            canvas->height * factor, factor);
        self->made_for = *canvas;
        self->made_for.cr = cairo_create(self->surface);
        mv_canvas_fill(old, old->paper, 1, 0, 0, old->width, old->height);
        paint(old, widget);
        cairo_destroy(old->cr);
    }
    cairo_set_source_surface(canvas->cr, self->surface, 0, 0);
    cairo_paint(canvas->cr);
}

void mv_drawing_cache_drop(MvDrawingCache *self)
{
    g_clear_pointer(&self->surface, cairo_surface_destroy);
}

void mv_label_show(GtkLabel *label, const char *text)
{
    if (!g_str_equal(gtk_label_get_text(label), text ? text : ""))
        gtk_label_set_text(label, text ? text : "");
    gtk_widget_set_visible(GTK_WIDGET(label), text && *text);
}

void mv_label_take(GtkLabel *label, char *text)
{
    mv_label_show(label, text);
    g_free(text);
}

void mv_widget_set_accessible_name(gpointer widget, const char *name)
{
    AtkObject *accessible = gtk_widget_get_accessible(widget);
    if (g_strcmp0(atk_object_get_name(accessible), name) != 0)
        atk_object_set_name(accessible, name);
}

void mv_widget_set_accessible_description(gpointer widget, const char *description)
{
    AtkObject *accessible = gtk_widget_get_accessible(widget);
    if (g_strcmp0(atk_object_get_description(accessible), description) != 0)
        atk_object_set_description(accessible, description);
}

void mv_widget_add_class(gpointer widget, const char *name)
{
    gtk_style_context_add_class(gtk_widget_get_style_context(widget), name);
}

void mv_widget_set_class(gpointer widget, const char *name, gboolean is_set)
{
    if (is_set)
        mv_widget_add_class(widget, name);
    else
        gtk_style_context_remove_class(gtk_widget_get_style_context(widget), name);
}

void mv_container_empty(gpointer container)
{
    g_list_free_full(gtk_container_get_children(container), (GDestroyNotify)gtk_widget_destroy);
}

GMenuModel *mv_function_menu(void)
{
    static GMenuModel *menu;
    if (!menu) {
        g_autoptr(GtkBuilder) builder =
            gtk_builder_new_from_resource("/memview/widgets/function-menu.ui");
        menu = G_MENU_MODEL(g_object_ref(gtk_builder_get_object(builder, "menu")));
    }
    return menu;
}

void mv_widget_pop_up_function_menu(GtkWidget *widget, const GdkEvent *event)
{
    GList *attached = gtk_menu_get_for_attach_widget(widget);
    GtkMenu *menu = attached ? attached->data : NULL;
    if (!menu) {
        menu = GTK_MENU(gtk_menu_new_from_model(mv_function_menu()));
        gtk_menu_attach_to_widget(menu, widget, NULL);
    }
    if (event)
        gtk_menu_popup_at_pointer(menu, event);
    else
        gtk_menu_popup_at_widget(menu, widget, GDK_GRAVITY_CENTER, GDK_GRAVITY_NORTH_WEST, NULL);
}

void mv_show_error(GtkWidget *widget, const char *title, const char *message)
{
    g_autofree char *printable = mv_make_printable(message);
    GtkWidget *dialog =
        gtk_message_dialog_new(widget ? GTK_WINDOW(gtk_widget_get_toplevel(widget)) : NULL,
                               GTK_DIALOG_MODAL | GTK_DIALOG_DESTROY_WITH_PARENT, GTK_MESSAGE_ERROR,
                               GTK_BUTTONS_CLOSE, "%s", title);
    gtk_message_dialog_format_secondary_text(GTK_MESSAGE_DIALOG(dialog), "%s", printable);
    g_signal_connect(dialog, "response", G_CALLBACK(gtk_widget_destroy), NULL);
    gtk_widget_show(dialog);
}
