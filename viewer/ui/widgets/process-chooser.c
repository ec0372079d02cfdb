#include "viewer/ui/widgets/process-chooser.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"
#include "viewer/ui/model/process-tree.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/shown-view.h"
#include "viewer/ui/widgets/table.h"

#include <glib/gi18n.h>

enum { COLUMN_NAME, COLUMN_FIGURE };
enum { STEP_PIXELS = 14, MAX_STEPS = 10 };

/* In both tables the first row stands for all. */
struct _MvProcessChooser {
    GtkMenuButton parent;
    GtkLabel *title;
    MvTable *processes;
    MvTable *threads;
    MvShownView shown;
};

G_DEFINE_TYPE(MvProcessChooser, mv_process_chooser, GTK_TYPE_MENU_BUTTON)

static const MvProcessRow *relative_at(MvProcessChooser *self, guint row)
{
    return row ? &g_array_index(self->shown.view->process_tree, MvProcessRow, row - 1) : NULL;
}

static const MvThreadResult *thread_at(MvProcessChooser *self, guint row)
{
    return row ? &g_array_index(self->shown.view->threads, MvThreadResult, row - 1) : NULL;
}

static void fill_process(gpointer widget, guint row, int column, MvCellContent *out)
{
    const MvProcessRow *process_row = relative_at(widget, row);
    if (!process_row) {
        out->text = g_strdup(column == COLUMN_NAME ? _("All Processes") : NULL);
    } else if (column == COLUMN_NAME) {
        out->text = mv_describe_process(&process_row->info);
        out->note = process_row->info.end ? mv_describe_end(&process_row->info) : NULL;
        out->indent_pixels = (int)MIN(process_row->depth, MAX_STEPS) * STEP_PIXELS;
    } else {
        out->text = mv_format_bytes(process_row->peak_bytes);
    }
}

static void fill_thread(gpointer widget, guint row, int column, MvCellContent *out)
{
    const MvThreadResult *entry = thread_at(widget, row);
    if (!entry) {
        out->text = g_strdup(column == COLUMN_NAME ? _("All Threads") : NULL);
    } else if (column == COLUMN_NAME) {
        const MvThread *thread = &entry->thread;
        out->text = mv_make_printable(thread->name && *thread->name ? thread->name : _("unnamed"));
        out->note = thread->count > 1 ? g_strdup_printf("×%lu", (gulong)thread->count)
                                      : g_strdup_printf("%lu", (gulong)thread->tid);
    } else {
        out->text = mv_format_count(entry->allocations);
    }
}

static void on_process_selected(MvProcessChooser *self, guint row)
{
    MvRequest request = mv_session_get_request(self->shown.session);
    request.query.serial = row ? relative_at(self, row)->info.serial : 0;
    request.query.pid = 0;
    request.query.thread = NULL;
    request.zoom = request.held = (MvSpan){ 0 };
    mv_session_ask(self->shown.session, &request);
}

static void on_thread_selected(MvProcessChooser *self, guint row)
{
    MvRequest request = mv_session_get_request(self->shown.session);
    request.query.thread = row ? mv_thread_pattern(self->shown.view->threads, row - 1) : NULL;
    mv_session_ask(self->shown.session, &request);
}

static void on_row_opened(MvProcessChooser *self)
{
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self), FALSE);
}

static void list_rows(MvProcessChooser *self)
{
    const MvView *view = self->shown.view;
    if (!view || !gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self))) {
        mv_table_refresh(self->processes, 0, MV_NO_ROW);
        mv_table_refresh(self->threads, 0, MV_NO_ROW);
        return;
    }
    MvQuery query = mv_session_get_request(self->shown.session).query;
    guint process = view->process_tree->len, thread = query.thread ? view->threads->len : 0;
    while (process && relative_at(self, process)->info.serial != query.serial)
        process--;
    while (thread && mv_thread_pattern(view->threads, thread - 1) != query.thread)
        thread--;
    mv_table_refresh(self->processes, view->process_tree->len + 1, process);
    mv_table_refresh(self->threads, view->threads->len + 1, thread);
}

void mv_process_chooser_show(MvProcessChooser *self, MvSession *session)
{
    if (mv_shown_view_update(&self->shown, session) == MV_NEWS_NONE)
        return;
    list_rows(self);
    if (!session)
        return;
    const MvView *view = self->shown.view;
    guint processes = view->process_tree->len, threads = view->threads->len;
    mv_label_take(
        self->title,
        processes == 1
            ? g_strdup_printf(ngettext("%u Thread", "%u Threads", threads), threads)
            : g_strdup_printf(ngettext("%u Process", "%u Processes", processes), processes));
    gtk_widget_set_sensitive(GTK_WIDGET(self), processes > 0);
}

static void mv_process_chooser_finalize(GObject *object)
{
    mv_shown_view_update(&MV_PROCESS_CHOOSER(object)->shown, NULL);
    G_OBJECT_CLASS(mv_process_chooser_parent_class)->finalize(object);
}

static void mv_process_chooser_class_init(MvProcessChooserClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_process_chooser_finalize;
    gtk_widget_class_set_template_from_resource(widget, "/memview/widgets/process-chooser.ui");
    gtk_widget_class_bind_template_child(widget, MvProcessChooser, title);
    gtk_widget_class_bind_template_child(widget, MvProcessChooser, processes);
    gtk_widget_class_bind_template_child(widget, MvProcessChooser, threads);
    gtk_widget_class_bind_template_callback(widget, on_process_selected);
    gtk_widget_class_bind_template_callback(widget, on_thread_selected);
    gtk_widget_class_bind_template_callback(widget, on_row_opened);
    gtk_widget_class_bind_template_callback(widget, list_rows);
}

static void mv_process_chooser_init(MvProcessChooser *self)
{
    static const MvTableColumn columns[2][2] = {
        { { COLUMN_NAME, N_("Process"), 0, FALSE }, { COLUMN_FIGURE, N_("Peak"), 9, TRUE } },
        { { COLUMN_NAME, N_("Thread"), 0, FALSE }, { COLUMN_FIGURE, N_("Allocations"), 11, TRUE } },
    };
    static const MvTableSpec processes = { N_("Processes"), columns[0], 2, .fill = fill_process };
    static const MvTableSpec threads = { N_("Threads"), columns[1], 2, .fill = fill_thread };
    gtk_widget_init_template(GTK_WIDGET(self));
    mv_table_set_up(self->processes, &processes, self);
    mv_table_set_up(self->threads, &threads, self);
}
