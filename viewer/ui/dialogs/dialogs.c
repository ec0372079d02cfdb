#include "viewer/ui/dialogs/dialogs.h"

#include "viewer/base/text.h"
#include "viewer/ui/model/settings.h"

#include <glib/gi18n.h>

char *mv_ask_for_path(GtkWindow *parent, const char *title, GtkFileChooserAction action,
                      const char *suggested_name)
{
    g_autoptr(GtkFileChooserNative) dialog =
        gtk_file_chooser_native_new(title, parent, action, NULL, NULL);
    GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(dialog), TRUE);
    gtk_file_chooser_set_do_overwrite_confirmation(chooser, TRUE);
    if (suggested_name)
        gtk_file_chooser_set_current_name(chooser, suggested_name);
    return gtk_native_dialog_run(GTK_NATIVE_DIALOG(dialog)) == GTK_RESPONSE_ACCEPT
               ? gtk_file_chooser_get_filename(chooser)
               : NULL;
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

static void on_command_changed(GtkEntry *entry, GtkDialog *dialog)
{
    gtk_dialog_set_response_sensitive(
        dialog, GTK_RESPONSE_OK, g_shell_parse_argv(gtk_entry_get_text(entry), NULL, NULL, NULL));
}

GStrv mv_ask_for_command(GtkWindow *parent)
{
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource("/memview/dialogs/run-dialog.ui");
    GtkDialog *dialog = GTK_DIALOG(gtk_builder_get_object(builder, "dialog"));
    GtkEntry *entry = GTK_ENTRY(gtk_builder_get_object(builder, "command"));
    g_autofree char *last = g_settings_get_string(mv_settings(), "last-command");
    gtk_window_set_transient_for(GTK_WINDOW(dialog), parent);
    gtk_entry_set_text(entry, last);
    g_signal_connect(entry, "changed", G_CALLBACK(on_command_changed), dialog);
    on_command_changed(entry, dialog);
    GStrv command = NULL;
    if (gtk_dialog_run(dialog) == GTK_RESPONSE_OK &&
        g_shell_parse_argv(gtk_entry_get_text(entry), NULL, &command, NULL))
        g_settings_set_string(mv_settings(), "last-command", gtk_entry_get_text(entry));
    gtk_widget_destroy(GTK_WIDGET(dialog));
    return command;
}

void mv_edit_preferences(GtkWindow *parent)
{
    static const char *const bindings[][2] = {
        { "dark", "active" },         { "fold-wrappers", "active" }, { "wrappers", "text" },
        { "suppressed", "text" },     { "editor", "text" },          { "sampled-events", "text" },
        { "sampling-rate", "value" },
    };
    g_autoptr(GtkBuilder) builder =
        gtk_builder_new_from_resource("/memview/dialogs/preferences.ui");
    GtkWidget *dialog = GTK_WIDGET(gtk_builder_get_object(builder, "dialog"));
    for (gsize i = 0; i < G_N_ELEMENTS(bindings); i++) {
        g_autofree char *id = g_strdelimit(g_strdup(bindings[i][0]), "-", '_');
        g_settings_bind(mv_settings(), bindings[i][0], gtk_builder_get_object(builder, id),
                        bindings[i][1], G_SETTINGS_BIND_DEFAULT);
    }
    gtk_window_set_transient_for(GTK_WINDOW(dialog), parent);
    gtk_dialog_run(GTK_DIALOG(dialog));
    gtk_widget_destroy(dialog);
}

/* The command is split into words first, so that nothing in a path can become a word of its own. */
static gboolean start_editor(const char *command, const char *path, guint line, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_autofree char *whole = g_strconcat(command, strstr(command, "%f") ? "" : " %f", NULL);
    if (!g_shell_parse_argv(whole, NULL, &words, error))
        return FALSE;
    for (char **word = words; *word; word++) {
        GString *filled = g_string_new(NULL);
        for (const char *next = *word; *next; next++) {
            if (next[0] != '%' || (next[1] != 'f' && next[1] != 'l'))
                g_string_append_c(filled, *next);
            else if (*++next == 'f')
                g_string_append(filled, path);
            else
                g_string_append_printf(filled, "%u", line);
        }
        g_free(*word);
        *word = g_string_free(filled, FALSE);
    }
    return g_spawn_async(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, error);
}

/* As text, whatever its name is: the name comes from a file that may not be trusted. */
static gboolean start_default_editor(GFile *file, GError **error)
{
    g_autoptr(GAppInfo) editor = g_app_info_get_default_for_type("text/plain", FALSE);
    if (editor)
        return g_app_info_launch(editor, &(GList){ .data = file }, NULL, error);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                _("This desktop has no text editor; name one in Preferences"));
    return FALSE;
}

void mv_open_in_editor(GtkWidget *widget, const char *path, guint line)
{
    g_autofree char *command = g_strstrip(g_settings_get_string(mv_settings(), "editor"));
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GError) error = NULL;
    if (*command ? !start_editor(command, g_file_peek_path(file), line, &error)
                 : !start_default_editor(file, &error))
        mv_show_error(widget, _("Could Not Open the Editor"), error->message);
}
