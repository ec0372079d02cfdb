/* The flame graph, with its breadcrumbs and search. */
#include "viewer/analysis/frames/frame-display.h"
#include "viewer/base/text.h"
#include "viewer/ui/pages/pages.h"
#include "viewer/ui/widgets/flame-area.h"
#include "viewer/ui/widgets/helpers.h"

#include <glib/gi18n.h>

enum { MAX_CRUMBS = 3, CRUMB_CHARACTERS = 20 };

struct _MvFlamePage {
    GtkBox parent;
    MvFlameArea *area;
    GtkRange *scrollbar;
    GtkBox *crumbs;
    GtkLabel *note;
    GtkEntry *search;
    MvShownView shown;
    char *crumbs_zoom;
};

G_DEFINE_TYPE(MvFlamePage, mv_flame_page, GTK_TYPE_BOX)

static void zoom_to(MvFlamePage *self, const char *zoom)
{
    MvRequest request = mv_session_get_request(self->shown.session);
    if (request.flame_zoom == mv_intern(zoom))
        return;
    request.flame_zoom = mv_intern(zoom);
    mv_session_ask(self->shown.session, &request);
}

static void on_crumb_clicked(MvFlamePage *self, GObject *button)
{
    zoom_to(self, g_object_get_data(button, "zoom"));
}

static void add_crumb(MvFlamePage *self, const MvRow *row, gboolean stands_for_many)
{
    g_autofree char *name = mv_brief_function(row->frame ? row->frame->name : _("All"));
    GtkWidget *button = gtk_button_new();
    gtk_container_add(GTK_CONTAINER(button),
                      g_object_new(GTK_TYPE_LABEL, "label", stands_for_many ? "…" : name,
                                   "ellipsize", row->frame ? PANGO_ELLIPSIZE_END : 0,
                                   "max-width-chars", CRUMB_CHARACTERS, NULL));
    gtk_widget_set_tooltip_text(button, name);
    g_object_set_data_full(G_OBJECT(button), "zoom", mv_flame_zoom_for(row), g_free);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_crumb_clicked), self);
    gtk_container_add(GTK_CONTAINER(self->crumbs), button);
    gtk_box_reorder_child(self->crumbs, button, 0);
    gtk_widget_show_all(button);
}

static void show_crumbs(MvFlamePage *self, const MvRow *top)
{
    g_autofree char *zoom = mv_flame_zoom_for(top);
    if (g_strcmp0(zoom, self->crumbs_zoom) == 0)
        return;
    g_free(self->crumbs_zoom);
    self->crumbs_zoom = g_steal_pointer(&zoom);
    mv_container_empty(self->crumbs);
    guint count = 0;
    for (const MvRow *row = top; top->parent && row; row = row->parent, count++) {
        if (count <= MAX_CRUMBS || !row->parent)
            add_crumb(self, row, count == MAX_CRUMBS && row->parent);
    }
}

static char *write_note(const MvView *view)
{
    if (view->request.search) {
        g_autofree char *value =
            mv_result_format(view->result, view->request.metric, view->matched);
        g_autofree char *share = mv_format_share(
            (double)view->matched / (double)MAX(view->profile->total[MV_COLUMN_VALUE], 1));
        return g_strdup_printf(_("Matches: %s (%s)"), value, share);
    }
    if (view->baseline)
        return g_strdup(_("Orange grew, blue shrank"));
    return g_strdup(view->request.flame_zoom ? "" : _("Double-click a frame to zoom"));
}

static void select_row(MvFlamePage *self, const MvRow *row, gboolean is_chosen)
{
    MvView *view = self->shown.view;
    mv_flame_area_show(self->area, view, row);
    mv_session_select(self->shown.session,
                      row ? mv_selection_new_for_row(row, view->request.is_flame_inverted,
                                                     view->request.metric,
                                                     mv_view_describe_cost(view, &row->cost))
                          : NULL,
                      is_chosen);
}

static void on_row_selected(MvFlamePage *self, const MvRow *row)
{
    select_row(self, row, TRUE);
}

static void on_row_opened(MvFlamePage *self, const MvRow *row)
{
    g_autofree char *zoom = mv_flame_zoom_for(row);
    zoom_to(self, zoom);
}

static void on_search_changed(MvFlamePage *self)
{
    mv_shown_view_search(&self->shown, self->search);
}

void mv_flame_page_show(GtkWidget *page, MvSession *session)
{
    MvFlamePage *self = MV_FLAME_PAGE(page);
    MvNews news = mv_shown_view_update(&self->shown, session);
    if (news == MV_NEWS_CLEARED)
        mv_flame_area_show(self->area, NULL, NULL);
    if (news <= MV_NEWS_CLEARED)
        return;
    const MvView *view = self->shown.view;
    gboolean is_chosen;
    const MvRow *row = mv_selection_find_row(mv_session_get_selection(session), view->tree,
                                             view->request.is_flame_inverted, &is_chosen);
    show_crumbs(self, g_array_index(view->flame->boxes, MvFlameBox, 0).row);
    mv_label_take(self->note, write_note(view));
    mv_widget_set_class(self->note, "dim-label", !view->request.search);
    mv_shown_view_fill_search(&self->shown, self->search);
    select_row(self, row, is_chosen);
}

static void mv_flame_page_grab_focus(GtkWidget *widget)
{
    gtk_widget_grab_focus(GTK_WIDGET(MV_FLAME_PAGE(widget)->search));
}

static void mv_flame_page_finalize(GObject *object)
{
    mv_shown_view_update(&MV_FLAME_PAGE(object)->shown, NULL);
    g_free(MV_FLAME_PAGE(object)->crumbs_zoom);
    G_OBJECT_CLASS(mv_flame_page_parent_class)->finalize(object);
}

static void mv_flame_page_class_init(MvFlamePageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_flame_page_finalize;
    widget->grab_focus = mv_flame_page_grab_focus;
    g_type_ensure(mv_flame_area_get_type());
    gtk_widget_class_set_template_from_resource(widget, "/memview/pages/flame-page.ui");
    gtk_widget_class_bind_template_child(widget, MvFlamePage, area);
    gtk_widget_class_bind_template_child(widget, MvFlamePage, scrollbar);
    gtk_widget_class_bind_template_child(widget, MvFlamePage, crumbs);
    gtk_widget_class_bind_template_child(widget, MvFlamePage, note);
    gtk_widget_class_bind_template_child(widget, MvFlamePage, search);
    gtk_widget_class_bind_template_callback(widget, on_row_selected);
    gtk_widget_class_bind_template_callback(widget, on_row_opened);
    gtk_widget_class_bind_template_callback(widget, on_search_changed);
}

static void on_extent_changed(GtkWidget *scrollbar, GtkAdjustment *scroll)
{
    gboolean overflows = gtk_adjustment_get_upper(scroll) > gtk_adjustment_get_page_size(scroll);
    gtk_widget_set_child_visible(scrollbar, overflows);
}

static void mv_flame_page_init(MvFlamePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    GtkAdjustment *scroll = mv_flame_area_get_adjustment(self->area);
    gtk_range_set_adjustment(self->scrollbar, scroll);
    g_signal_connect_object(scroll, "changed", G_CALLBACK(on_extent_changed), self->scrollbar,
                            G_CONNECT_SWAPPED);
}
