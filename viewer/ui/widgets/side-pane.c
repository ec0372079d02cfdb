#include "viewer/ui/widgets/side-pane.h"

#include "viewer/analysis/frames/frame-display.h"
#include "viewer/ui/widgets/cost-cells.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/source-view.h"

#include <glib/gi18n.h>

enum { MAX_NAME_CHARACTERS = 2000 };

struct _MvSidePane {
    GtkBox parent;
    GtkLabel *name;
    GtkLabel *summary;
    GtkMenuButton *menu_button;
    GtkWidget *editor_button;
    GtkStack *tabs;
    MvTable *stack;
    MvSourceView *source;

    MvView *view;
    MvSelection *selection;
    guint index; /* The frame whose source is shown. */
    gboolean is_switching;
    gboolean is_following;  /* The tab is yet to be chosen for a new selection. */
    gboolean prefers_stack; /* Otherwise the source is shown whenever there is one. */
};

G_DEFINE_TYPE(MvSidePane, mv_side_pane, GTK_TYPE_BOX)

static void fill_cell(gpointer widget, guint index, int field, MvCellContent *out)
{
    const MvSelection *selection = MV_SIDE_PANE(widget)->selection;
    const MvStackFrame *entry = &g_array_index(selection->stack, MvStackFrame, index);
    if (field == MV_FIELD_NAME)
        mv_fill_name_cell(entry->frame, entry->is_guessed, out);
    else
        mv_fill_place_cell(entry->frame, out);
    out->is_bold = field == MV_FIELD_NAME && index == selection->index;
}

static void show_tab(MvSidePane *self, const char *name)
{
    self->is_switching = TRUE;
    gtk_stack_set_visible_child_name(self->tabs, name);
    self->is_switching = FALSE;
}

static void on_tab_changed(MvSidePane *self)
{
    if (!self->is_switching && self->selection)
        self->prefers_stack = gtk_stack_get_visible_child(self->tabs) == GTK_WIDGET(self->stack);
}

static void on_source_loaded(MvSidePane *self, gboolean has_source)
{
    gtk_widget_set_visible(self->editor_button, has_source);
    if (self->is_following)
        show_tab(self, has_source && !self->prefers_stack ? "source" : "stack");
    self->is_following = FALSE;
}

static void on_frame_selected(MvSidePane *self, guint index)
{
    self->index = index;
    self->is_following = FALSE;
    mv_source_view_show(self->source, self->view, self->selection, index);
}

static void on_frame_opened(MvSidePane *self)
{
    show_tab(self, "source");
}

static void on_open_in_editor(MvSidePane *self)
{
    mv_source_view_open_in_editor(self->source);
}

static void show_heading(MvSidePane *self)
{
    const char *whole = mv_selection_frame(self->selection)->name;
    g_autofree char *name =
        g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), MAX_NAME_CHARACTERS));
    mv_label_take(self->name, mv_brief_function(whole));
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->name), name);
}

void mv_side_pane_show(MvSidePane *self, MvSession *session)
{
    MvSelection *selection = session ? mv_session_get_selection(session) : NULL;
    MvSelection *old = self->selection;
    gboolean has_moved = selection && (!old || old->index != selection->index ||
                                       old->stack->len != selection->stack->len ||
                                       mv_stack_id(old->stack) != mv_stack_id(selection->stack));
    gboolean has_new_lines =
        selection && old && !mv_selection_frame(old)->file && mv_selection_frame(selection)->file;
    self->selection = selection ? mv_selection_ref(selection) : NULL;
    mv_view_keep(&self->view, selection ? mv_session_get_view(session) : NULL);
    self->index = has_moved ? selection->index : self->index;
    self->is_following |= has_moved || has_new_lines;
    mv_table_refresh(self->stack, selection ? selection->stack->len : 0, self->index);
    mv_source_view_show(self->source, self->view, selection, self->index);
    g_clear_pointer(&old, mv_selection_unref);
    mv_label_show(self->summary, selection ? selection->summary : NULL);
    if (has_moved) {
        show_heading(self);
        mv_table_reveal(self->stack, self->index, 0.3F);
    }
}

static void mv_side_pane_finalize(GObject *object)
{
    MvSidePane *self = MV_SIDE_PANE(object);
    mv_view_keep(&self->view, NULL);
    g_clear_pointer(&self->selection, mv_selection_unref);
    G_OBJECT_CLASS(mv_side_pane_parent_class)->finalize(object);
}

static void mv_side_pane_class_init(MvSidePaneClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_side_pane_finalize;
    g_type_ensure(mv_source_view_get_type());
    gtk_widget_class_set_template_from_resource(widget, "/memview/widgets/side-pane.ui");
    gtk_widget_class_bind_template_child(widget, MvSidePane, name);
    gtk_widget_class_bind_template_child(widget, MvSidePane, summary);
    gtk_widget_class_bind_template_child(widget, MvSidePane, menu_button);
    gtk_widget_class_bind_template_child(widget, MvSidePane, tabs);
    gtk_widget_class_bind_template_child(widget, MvSidePane, stack);
    gtk_widget_class_bind_template_child(widget, MvSidePane, source);
    gtk_widget_class_bind_template_child(widget, MvSidePane, editor_button);
    gtk_widget_class_bind_template_callback(widget, on_open_in_editor);
    gtk_widget_class_bind_template_callback(widget, on_tab_changed);
    gtk_widget_class_bind_template_callback(widget, on_source_loaded);
    gtk_widget_class_bind_template_callback(widget, on_frame_selected);
    gtk_widget_class_bind_template_callback(widget, on_frame_opened);
}

static void mv_side_pane_init(MvSidePane *self)
{
    static const MvTableColumn columns[] = {
        { MV_FIELD_NAME, N_("Function"), 0, FALSE },
        { MV_FIELD_PLACE, N_("Location"), 15, FALSE },
    };
    static const MvTableSpec spec = { N_("Stack"), columns, G_N_ELEMENTS(columns), fill_cell,
                                      .hides_headings = TRUE };
    gtk_widget_init_template(GTK_WIDGET(self));
    mv_table_set_up(self->stack, &spec, self);
#if PANGO_VERSION_CHECK(1, 44, 0)
    PangoAttrList *attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(FALSE));
    gtk_label_set_attributes(self->name, attributes);
    pango_attr_list_unref(attributes);
#endif
    gtk_menu_button_set_menu_model(self->menu_button, mv_function_menu());
}
