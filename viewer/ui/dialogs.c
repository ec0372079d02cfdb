#include "viewer/ui/dialogs.h"

#include "viewer/capture/address.h"

#include <glib/gi18n.h>

static GtkFileChooserNative *chooser_new(GtkWindow *parent, const char *title,
                                         GtkFileChooserAction action)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(title, parent, action, NULL, NULL);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
    return chooser;
}

/* Takes `chooser`. */
static char *run_chooser(GtkFileChooserNative *chooser)
{
    char *path = NULL;
    if (gtk_native_dialog_run(GTK_NATIVE_DIALOG(chooser)) == GTK_RESPONSE_ACCEPT)
        path = gtk_file_chooser_get_filename(GTK_FILE_CHOOSER(chooser));
    g_object_unref(chooser);
    return path;
}

char *mv_ask_for_capture(GtkWindow *parent)
{
    return run_chooser(chooser_new(parent, _("Open Capture"), GTK_FILE_CHOOSER_ACTION_OPEN));
}

static void on_address_changed(GtkEntry *entry, GtkDialog *dialog)
{
    g_autofree char *text = g_strstrip(g_strdup(gtk_entry_get_text(entry)));
    g_autoptr(MvAddress) address = mv_address_parse(text, NULL);
    gtk_dialog_set_response_sensitive(dialog, GTK_RESPONSE_OK, address != NULL);
}

char *mv_ask_for_address(GtkWindow *parent, const char *suggestion)
{
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource("/memview/connect-dialog.ui");
    GtkDialog *dialog = GTK_DIALOG(gtk_builder_get_object(builder, "dialog"));
    GtkEntry *entry = GTK_ENTRY(gtk_builder_get_object(builder, "address"));
    gtk_window_set_transient_for(GTK_WINDOW(dialog), parent);
    gtk_entry_set_text(entry, suggestion ? suggestion : "");
    g_signal_connect(entry, "changed", G_CALLBACK(on_address_changed), dialog);
    on_address_changed(entry, dialog);
    char *address = NULL;
    if (gtk_dialog_run(dialog) == GTK_RESPONSE_OK)
        address = g_strstrip(g_strdup(gtk_entry_get_text(entry)));
    gtk_widget_destroy(GTK_WIDGET(dialog));
    return address;
}

typedef struct {
    MvCapture *capture;
    guint64 size;
    gboolean adds_end;
    char *path;
} Saving;

static void saving_free(gpointer data)
{
    Saving *saving = data;
    mv_capture_unref(saving->capture);
    g_free(saving->path);
    g_free(saving);
}

static void save_in_thread(GTask *task, G_GNUC_UNUSED gpointer application, gpointer data,
                           G_GNUC_UNUSED GCancellable *cancellable)
{
    const Saving *saving = data;
    GError *error = NULL;
    if (mv_capture_save(saving->capture, saving->size, saving->adds_end, saving->path, &error))
        g_task_return_boolean(task, TRUE);
    else
        g_task_return_error(task, error);
}

static void on_saved(GObject *application, GAsyncResult *task, G_GNUC_UNUSED gpointer data)
{
    g_autoptr(GError) error = NULL;
    if (!g_task_propagate_boolean(G_TASK(task), &error)) {
        GtkWidget *dialog = gtk_message_dialog_new(
            gtk_application_get_active_window(GTK_APPLICATION(application)), GTK_DIALOG_MODAL,
            GTK_MESSAGE_ERROR, GTK_BUTTONS_CLOSE, "%s", error->message);
        gtk_dialog_run(GTK_DIALOG(dialog));
        gtk_widget_destroy(dialog);
    }
    g_application_release(G_APPLICATION(application));
}

void mv_save_view(GtkWindow *parent, MvView *view)
{
    Saving *saving = g_new0(Saving, 1);
    saving->capture = mv_capture_ref(view->result->capture);
    saving->size = view->indexed_bytes;
    saving->adds_end = view->is_live && view->is_in_sync;
    GtkApplication *application = gtk_window_get_application(parent);

    GtkFileChooserNative *chooser =
        chooser_new(parent, _("Save Capture"), GTK_FILE_CHOOSER_ACTION_SAVE);
    gtk_file_chooser_set_do_overwrite_confirmation(GTK_FILE_CHOOSER(chooser), TRUE);
    gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), _("capture.memtrace"));
    saving->path = run_chooser(chooser);
    if (!saving->path) {
        saving_free(saving);
        return;
    }
    g_application_hold(G_APPLICATION(application));
    g_autoptr(GTask) task = g_task_new(application, NULL, on_saved, NULL);
    g_task_set_task_data(task, saving, saving_free);
    g_task_run_in_thread(task, save_in_thread);
}
