#include "viewer/ui/dialogs/symbols-dialog.h"

#include "viewer/base/text.h"
#include "viewer/symbols/status.h"
#include "viewer/ui/dialogs/places-editor.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/table.h"

#include <glib/gi18n.h>

enum { COLUMN_MODULE, COLUMN_LEVEL, COLUMN_FILE };

struct _MvSymbolsDialog {
    GtkDialog parent;
    MvTable *table;
    GtkLabel *details;
    MvPlacesEditor *places;
    GtkLabel *problem;

    MvWorker *worker;   /* NULL once it is closed. */
    GPtrArray *modules; /* MvModuleStatus */
    gboolean is_listing;
    gboolean needs_list;
};

G_DEFINE_TYPE(MvSymbolsDialog, mv_symbols_dialog, GTK_TYPE_DIALOG)

static guint applied_signal;

static void fill_cell(gpointer dialog, guint row, int column, MvCellContent *out)
{
    const MvModuleStatus *module = MV_SYMBOLS_DIALOG(dialog)->modules->pdata[row];
    out->text = column == COLUMN_MODULE  ? g_path_get_basename(module->path)
                : column == COLUMN_LEVEL ? g_strdup(mv_symbol_level_describe(module->level))
                                         : g_strdup(module->file);
    out->is_faint = !module->is_in_stacks;
    out->is_bold =
        column == COLUMN_LEVEL && module->is_in_stacks && module->level < MV_SYMBOLS_FUNCTIONS;
}

static void on_row_selected(MvSymbolsDialog *self, guint row)
{
    const MvModuleStatus *module = self->modules->pdata[row];
    GString *text = g_string_new(module->path);
    if (module->build_id)
        g_string_append_printf(g_string_append(text, ", "), _("build id %s"), module->build_id);
    for (MvVerdict verdict = MV_VERDICT_USED + 1; verdict--;) {
        for (guint i = 0; i < module->attempts->len; i++) {
            const MvAttempt *attempt = module->attempts->pdata[i];
            if (attempt->verdict == verdict)
                g_string_append_printf(text, "\n• %s %s", attempt->path, attempt->outcome);
        }
    }
    mv_label_take(self->details, g_string_free(text, FALSE));
}

/* What needs attention comes first. */
static int compare_modules(gconstpointer a, gconstpointer b)
{
    const MvModuleStatus *left = *(MvModuleStatus *const *)a, *right = *(MvModuleStatus *const *)b;
    return left->is_in_stacks != right->is_in_stacks ? right->is_in_stacks - left->is_in_stacks
                                                     : (int)left->level - (int)right->level;
}

static void list_in_thread(GTask *task, G_GNUC_UNUSED gpointer dialog, gpointer resolver,
                           G_GNUC_UNUSED GCancellable *cancellable)
{
    GPtrArray *modules = mv_resolver_list_modules(resolver);
    g_ptr_array_sort(modules, compare_modules);
    g_task_return_pointer(task, modules, (GDestroyNotify)g_ptr_array_unref);
}

static void list_modules(MvSymbolsDialog *self);

static void on_listed(GObject *object, GAsyncResult *task, G_GNUC_UNUSED gpointer data)
{
    MvSymbolsDialog *self = MV_SYMBOLS_DIALOG(object);
    self->is_listing = FALSE;
    if (!self->worker)
        return;
    g_autoptr(GPtrArray) old = self->modules;
    self->modules = g_task_propagate_pointer(G_TASK(task), NULL);
    guint row = mv_table_get_selected(self->table);
    row = old && row < self->modules->len ? row : 0;
    mv_table_refresh(self->table, self->modules->len, row);
    if (self->modules->len)
        on_row_selected(self, row);
    else
        mv_label_show(self->details, _("This capture has no modules."));
    list_modules(self);
}

static void list_modules(MvSymbolsDialog *self)
{
    if (self->is_listing || !self->needs_list || mv_worker_is_behind(self->worker))
        return;
    self->is_listing = TRUE;
    self->needs_list = FALSE;
    g_autoptr(GTask) task = g_task_new(self, NULL, on_listed, NULL);
    g_task_set_task_data(task, mv_resolver_ref(mv_worker_get_resolver(self->worker)),
                         (GDestroyNotify)mv_resolver_unref);
    g_task_run_in_thread(task, list_in_thread);
}

static void mv_symbols_dialog_response(GtkDialog *dialog, int response)
{
    MvSymbolsDialog *self = MV_SYMBOLS_DIALOG(dialog);
    g_auto(MvPlaces) places = { 0 };
    g_autoptr(GError) error = NULL;
    if (response != GTK_RESPONSE_OK) {
        gtk_widget_destroy(GTK_WIDGET(self));
        return;
    }
    if (mv_places_editor_get(self->places, &places, &error)) {
        self->needs_list = TRUE;
        g_signal_emit(self, applied_signal, 0, &places);
    }
    mv_label_take(self->problem, error ? mv_make_printable(error->message) : NULL);
}

GtkWidget *mv_symbols_dialog_new(GtkWindow *parent, MvSession *session, const MvPlaces *places)
{
    MvSymbolsDialog *self = g_object_new(mv_symbols_dialog_get_type(), "transient-for", parent,
                                         "use-header-bar", TRUE, NULL);
    const MvSelection *selection = mv_session_get_selection(session);
    self->worker = g_object_ref(mv_session_get_worker(session));
    self->needs_list = TRUE;
    g_signal_connect_swapped(self->worker, "changed", G_CALLBACK(list_modules), self);
    mv_places_editor_set(self->places, places);
    mv_places_editor_set_missing_source(self->places,
                                        selection ? mv_selection_frame(selection)->file : NULL);
    list_modules(self);
    return GTK_WIDGET(self);
}

static void mv_symbols_dialog_destroy(GtkWidget *widget)
{
    MvSymbolsDialog *self = MV_SYMBOLS_DIALOG(widget);
    if (self->worker)
        g_signal_handlers_disconnect_by_data(self->worker, self);
    g_clear_object(&self->worker);
    GTK_WIDGET_CLASS(mv_symbols_dialog_parent_class)->destroy(widget);
    g_clear_pointer(&self->modules, g_ptr_array_unref);
}

static void mv_symbols_dialog_class_init(MvSymbolsDialogClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    widget->destroy = mv_symbols_dialog_destroy;
    GTK_DIALOG_CLASS(class)->response = mv_symbols_dialog_response;
    g_type_ensure(mv_places_editor_get_type());
    gtk_widget_class_set_template_from_resource(widget, "/memview/dialogs/symbols-dialog.ui");
    gtk_widget_class_bind_template_child(widget, MvSymbolsDialog, table);
    gtk_widget_class_bind_template_child(widget, MvSymbolsDialog, details);
    gtk_widget_class_bind_template_child(widget, MvSymbolsDialog, places);
    gtk_widget_class_bind_template_child(widget, MvSymbolsDialog, problem);
    gtk_widget_class_bind_template_callback(widget, on_row_selected);
    applied_signal = g_signal_new("applied", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
}

static void mv_symbols_dialog_init(MvSymbolsDialog *self)
{
    static const MvTableColumn columns[] = {
        { COLUMN_MODULE, N_("Module"), 22, FALSE },
        { COLUMN_LEVEL, N_("Symbols"), 20, FALSE },
        { COLUMN_FILE, N_("File Used"), 0, FALSE },
    };
    static const MvTableSpec spec = { N_("Modules"), columns, G_N_ELEMENTS(columns),
                                      .fill = fill_cell };
    gtk_widget_init_template(GTK_WIDGET(self));
    mv_table_set_up(self->table, &spec, self);
}
