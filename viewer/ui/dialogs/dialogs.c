#include "viewer/ui/dialogs/dialogs.h"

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
