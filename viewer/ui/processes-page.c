#include "viewer/ui/processes-page.h"

#include "viewer/base/text.h"
#include "viewer/ui/model/running.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/table.h"

#include <glib/gi18n.h>

enum { LIST_SECONDS = 3 };
enum { COLUMN_NAME, COLUMN_PID, COLUMN_USER, COLUMN_PRIVATE, COLUMN_GROWTH, COLUMN_STATE };

struct _MvProcessesPage {
    GtkBox parent;
    GtkEntry *search;
    GtkWidget *snapshots;
    MvTable *table;
    GtkWidget *spinner;
    GtkLabel *message;
    GtkWidget *inspect;
    GtkWidget *attach;
    GtkWidget *detach;

    MvRemote *remote;
    MvView *view;
    guint timer;
    gboolean is_listing;
    GArray *processes; /* MvListedProcess; NULL until the first list has come. */
    GArray *rows;      /* MvRunningRow */
    guint64 largest_bytes;
    guint64 selected_pid;
    char *problem; /* Why there is no list, or why nothing can be done with it. */

    gboolean is_busy;
    MvProcessAction action;
    char *news; /* Of the latest action. */
    gboolean is_news_bad;
};

G_DEFINE_TYPE(MvProcessesPage, mv_processes_page, GTK_TYPE_BOX)

static guint process_chosen_signal, inspected_signal;

static const MvRunningRow *row_at(MvProcessesPage *self, guint row)
{
    return &g_array_index(self->rows, MvRunningRow, row);
}

static const MvListedProcess *get_selected(MvProcessesPage *self)
{
    guint row = mv_table_get_selected(self->table);
    return row == MV_NO_ROW ? NULL : row_at(self, row)->process;
}

static void fill(gpointer page, guint index, int column, MvCellContent *out)
{
    MvProcessesPage *self = page;
    const MvRunningRow *row = row_at(self, index);
    const MvListedProcess *process = row->process;
    if (column == COLUMN_NAME) {
        out->text = g_strdup(process->name);
        out->note = g_strdup(process->command);
    } else if (column == COLUMN_PID) {
        out->text = g_strdup_printf("%lu", (gulong)process->pid);
    } else if (column == COLUMN_USER) {
        out->text = g_strdup(process->user);
    } else if (column == COLUMN_PRIVATE) {
        out->text = mv_format_bytes(process->private_bytes);
        out->bar = (double)process->private_bytes / (double)MAX(self->largest_bytes, 1);
    } else if (column == COLUMN_GROWTH) {
        out->text = mv_running_row_describe_growth(row);
        out->is_bold = row->bytes_per_hour > 0;
        out->is_faint = !row->bytes_per_hour && !row->risen_bytes;
    } else {
        out->text = g_strdup(mv_listed_process_describe_state(process));
        out->is_faint = !process->serial;
    }
}

static char *describe_situation(MvProcessesPage *self)
{
    if (self->news || self->problem)
        return g_strdup(self->news ? self->news : self->problem);
    if (get_selected(self))
        return mv_listed_process_advise(get_selected(self));
    if (!self->processes)
        return g_strdup(_("Asking the device for its processes…"));
    return g_strdup(self->rows->len ? _("Choose a process. It does not have to be restarted.")
                                    : _("No process matches."));
}

/* An obstacle disables no button: it may be gone by now, and the device has the last word. */
static void show_controls(MvProcessesPage *self)
{
    const MvListedProcess *process = self->is_busy || self->problem ? NULL : get_selected(self);
    gtk_widget_set_sensitive(self->inspect, process != NULL);
    gtk_widget_set_sensitive(self->attach, process && !process->serial);
    gtk_widget_set_sensitive(self->detach, process && process->is_attached);
    gtk_widget_set_visible(self->spinner, self->is_busy);
    mv_label_take(self->message, describe_situation(self));
    mv_widget_set_class(self->message, "grave",
                        self->news ? self->is_news_bad : self->problem != NULL);
}

/* The selection follows its process when the order changes. */
static void show_rows(MvProcessesPage *self)
{
    g_array_unref(self->rows);
    self->rows = self->processes
                     ? mv_rank_running(self->processes, &self->view->result->device_growth,
                                       gtk_entry_get_text(self->search))
                     : g_array_new(FALSE, FALSE, sizeof(MvRunningRow));
    guint selected = MV_NO_ROW;
    self->largest_bytes = 0;
    for (guint i = 0; i < self->rows->len; i++) {
        const MvListedProcess *process = row_at(self, i)->process;
        self->largest_bytes = MAX(self->largest_bytes, process->private_bytes);
        selected = process->pid == self->selected_pid ? i : selected;
    }
    mv_table_refresh(self->table, self->rows->len, selected);
    show_controls(self);
}

/* The device's words are written to follow a program's name. */
static char *make_sentence(const char *words)
{
    char *sentence = words ? mv_make_printable(words) : NULL;
    if (sentence && !g_str_has_prefix(sentence, "memtrace"))
        *sentence = g_ascii_toupper(*sentence);
    return sentence;
}

static void take_news(MvProcessesPage *self, char *news, gboolean is_bad)
{
    g_free(self->news);
    self->news = news;
    self->is_news_bad = is_bad;
    show_controls(self);
}

/* Takes both. */
static void take_list(MvProcessesPage *self, GArray *processes, char *problem)
{
    G_GNUC_UNUSED g_autoptr(GArray) old = self->processes;
    self->processes = processes;
    g_free(self->problem);
    self->problem = problem;
    show_rows(self);
}

static void on_listed(GObject *remote, GAsyncResult *task, gpointer page)
{
    g_autoptr(MvProcessesPage) self = page;
    g_autoptr(GError) error = NULL;
    MvOutcome *outcome = mv_remote_ask_finish(task, &error);
    if (self->remote != MV_REMOTE(remote))
        return;
    self->is_listing = FALSE;
    if (!outcome)
        take_list(self, NULL, make_sentence(error->message));
    else
        take_list(self, g_array_ref(outcome->processes), make_sentence(outcome->remark));
}

static gboolean ask_for_list(gpointer page)
{
    MvProcessesPage *self = page;
    if (self->remote && !self->is_listing && gtk_widget_get_mapped(page)) {
        self->is_listing = TRUE;
        mv_remote_ask(self->remote, MV_ACTION_LIST, 0, on_listed, g_object_ref(self));
    }
    return G_SOURCE_CONTINUE;
}

static void on_done(GObject *remote, GAsyncResult *task, gpointer page)
{
    g_autoptr(MvProcessesPage) self = page;
    g_autoptr(GError) error = NULL;
    MvOutcome *outcome = mv_remote_ask_finish(task, &error);
    if (self->remote != MV_REMOTE(remote))
        return;
    self->is_busy = FALSE;
    /* The words about an inspection start with the process's name. */
    if (outcome && self->action == MV_ACTION_INSPECT)
        take_news(self, g_strdup(outcome->remark), FALSE);
    else
        take_news(self, make_sentence(outcome ? outcome->remark : error->message), !outcome);
    if (outcome && self->action == MV_ACTION_INSPECT)
        g_signal_emit(self, inspected_signal, 0, outcome->path);
    else if (outcome && self->action == MV_ACTION_ATTACH)
        g_signal_emit(self, process_chosen_signal, 0, outcome->serial);
    ask_for_list(self);
}

static void focus_list(MvProcessesPage *self)
{
    gtk_widget_grab_focus(GTK_WIDGET(mv_table_get_tree_view(self->table)));
}

static void on_button_clicked(MvProcessesPage *self, GtkWidget *button)
{
    const MvListedProcess *process = get_selected(self);
    self->is_busy = TRUE;
    self->action = button == self->inspect  ? MV_ACTION_INSPECT
                   : button == self->attach ? MV_ACTION_ATTACH
                                            : MV_ACTION_DETACH;
    mv_remote_ask(self->remote, self->action, process->pid, on_done, g_object_ref(self));
    /* The button is about to lose the keyboard. */
    focus_list(self);
    take_news(self,
              g_strdup_printf(button == self->inspect  ? _("Inspecting %s…")
                              : button == self->attach ? _("Attaching to %s…")
                                                       : _("Detaching from %s…"),
                              process->name),
              FALSE);
}

static void on_row_selected(MvProcessesPage *self, guint row)
{
    self->selected_pid = row_at(self, row)->process->pid;
    if (!self->is_busy)
        take_news(self, NULL, FALSE);
}

/* Enter and a double click never touch a process. */
static void on_row_opened(MvProcessesPage *self, guint row)
{
    guint64 serial = row_at(self, row)->process->serial;
    if (serial)
        g_signal_emit(self, process_chosen_signal, 0, serial);
    else
        gtk_widget_grab_focus(self->attach);
}

static void on_search_entered(MvProcessesPage *self)
{
    show_rows(self);
    if (!self->rows->len)
        return;
    on_row_selected(self, 0);
    show_rows(self);
    mv_table_reveal(self->table, 0, 0);
    focus_list(self);
}

static void on_map(MvProcessesPage *self)
{
    show_rows(self);
    ask_for_list(self);
}

void mv_processes_page_show(MvProcessesPage *self, MvRemote *remote, MvView *view)
{
    mv_view_keep(&self->view, view);
    if (g_set_object(&self->remote, remote)) {
        g_clear_handle_id(&self->timer, g_source_remove);
        self->timer = remote ? g_timeout_add_seconds(LIST_SECONDS, ask_for_list, self) : 0;
        self->is_listing = self->is_busy = FALSE;
        self->selected_pid = 0;
        g_clear_pointer(&self->news, g_free);
        take_list(self, NULL, NULL);
        ask_for_list(self);
    }
    if (!remote)
        return;
    gtk_widget_set_visible(self->snapshots, mv_remote_get_snapshots(remote)->len > 0);
    if (gtk_widget_get_mapped(GTK_WIDGET(self)))
        show_rows(self);
}

void mv_processes_page_start_search(MvProcessesPage *self)
{
    gtk_widget_grab_focus(GTK_WIDGET(self->search));
}

static void mv_processes_page_finalize(GObject *object)
{
    MvProcessesPage *self = MV_PROCESSES_PAGE(object);
    g_array_unref(self->rows);
    G_OBJECT_CLASS(mv_processes_page_parent_class)->finalize(object);
}

static void mv_processes_page_class_init(MvProcessesPageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_processes_page_finalize;
    process_chosen_signal =
        g_signal_new("process-chosen", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                     NULL, G_TYPE_NONE, 1, G_TYPE_UINT64);
    inspected_signal = g_signal_new("inspected", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0,
                                    NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
    g_type_ensure(mv_table_get_type());
    gtk_widget_class_set_template_from_resource(widget, "/memview/processes-page.ui");
    gtk_widget_class_bind_template_child(widget, MvProcessesPage, search);
    gtk_widget_class_bind_template_child(widget, MvProcessesPage, snapshots);
    gtk_widget_class_bind_template_child(widget, MvProcessesPage, table);
    gtk_widget_class_bind_template_child(widget, MvProcessesPage, spinner);
    gtk_widget_class_bind_template_child(widget, MvProcessesPage, message);
    gtk_widget_class_bind_template_child(widget, MvProcessesPage, inspect);
    gtk_widget_class_bind_template_child(widget, MvProcessesPage, attach);
    gtk_widget_class_bind_template_child(widget, MvProcessesPage, detach);
    gtk_widget_class_bind_template_callback(widget, on_button_clicked);
    gtk_widget_class_bind_template_callback(widget, on_row_selected);
    gtk_widget_class_bind_template_callback(widget, on_row_opened);
    gtk_widget_class_bind_template_callback(widget, on_search_entered);
    gtk_widget_class_bind_template_callback(widget, on_map);
    gtk_widget_class_bind_template_callback(widget, show_rows);
}

static void mv_processes_page_init(MvProcessesPage *self)
{
    static const MvTableColumn columns[] = {
        { COLUMN_NAME, N_("Process"), 0, FALSE },
        { COLUMN_PID, N_("PID"), 7, TRUE },
        { COLUMN_USER, N_("User"), 9, FALSE },
        { COLUMN_PRIVATE, N_("Private Memory"), 17, TRUE },
        { COLUMN_GROWTH, N_("Growth"), 22, TRUE },
        { COLUMN_STATE, N_("State"), 15, FALSE },
    };
    static const MvTableSpec spec = { N_("Running processes"), columns, G_N_ELEMENTS(columns),
                                      .fill = fill };
    self->rows = g_array_new(FALSE, FALSE, sizeof(MvRunningRow));
    gtk_widget_init_template(GTK_WIDGET(self));
    mv_table_set_up(self->table, &spec, self);
}
