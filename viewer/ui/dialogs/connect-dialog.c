/* Asks how to reach a device: by an address, which may be ssh://, or through a command. */
#include "viewer/base/text.h"
#include "viewer/link/keys.h"
#include "viewer/ui/dialogs/dialogs.h"
#include "viewer/ui/dialogs/places-editor.h"
#include "viewer/ui/widgets/helpers.h"

#include <glib/gi18n.h>

typedef struct {
    GtkDialog *dialog;
    GtkEntry *address;
    GtkToggleButton *is_command;
    GtkLabel *hint;
    GtkEntry *key;
    MvPlacesEditor *places;
    GtkLabel *problem;
} Form;

static MvAddress *read_address(const Form *form, GError **error)
{
    g_autofree char *typed = g_strstrip(g_strdup(gtk_entry_get_text(form->address)));
    g_autofree char *text = g_strconcat(
        gtk_toggle_button_get_active(form->is_command) ? MV_COMMAND_PREFIX : "", typed, NULL);
    return mv_address_parse(text, error);
}

static void on_changed(const Form *form)
{
    const char *typed = gtk_entry_get_text(form->address);
    if (g_str_has_prefix(typed, MV_COMMAND_PREFIX)) {
        g_autofree char *command = g_strdup(typed + strlen(MV_COMMAND_PREFIX));
        gtk_entry_set_text(form->address, command);
        gtk_toggle_button_set_active(form->is_command, TRUE);
    }
    g_autoptr(MvAddress) address = read_address(form, NULL);
    gboolean is_command = gtk_toggle_button_get_active(form->is_command);
    gtk_dialog_set_response_sensitive(form->dialog, GTK_RESPONSE_OK,
                                      *gtk_entry_get_text(form->address));
    gtk_widget_set_sensitive(GTK_WIDGET(form->key), !is_command && !(address && address->command));
    mv_label_show(form->problem, NULL);
    mv_label_show(form->hint, is_command ? _("Such as: adb shell -T memtraced --stdio")
                                         : _("ssh://USER@HOST, which needs nothing on the device; "
                                             "or a collector’s HOST[:PORT]"));
    g_auto(MvPlaces) places = mv_settings_get_places(address ? address->name : "?");
    if (places.sysroot || *places.debug_dirs || *places.source_maps)
        mv_places_editor_set(form->places, &places);
}

static void on_recent_chosen(const Form *form, GtkComboBox *recent)
{
    const char *name = gtk_combo_box_get_active_id(recent);
    if (name)
        gtk_toggle_button_set_active(form->is_command, g_str_has_prefix(name, MV_COMMAND_PREFIX));
}

static void list_recent(Form *form, GtkComboBoxText *recent)
{
    g_auto(GStrv) names = mv_devices_list();
    for (char **name = names; *name; name++) {
        if (g_utf8_validate(*name, -1, NULL))
            gtk_combo_box_text_append(recent, *name, *name);
    }
    g_signal_connect_swapped(recent, "changed", G_CALLBACK(on_recent_chosen), form);
}

static char *run_form(const Form *form)
{
    while (gtk_dialog_run(form->dialog) == GTK_RESPONSE_OK) {
        g_autoptr(GError) error = NULL;
        g_autoptr(MvAddress) address = read_address(form, &error);
        g_auto(MvPlaces) places = { 0 };
        if (address && mv_places_editor_get(form->places, &places, &error)) {
            mv_settings_set_places(address->name, &places);
            return g_strdup(address->name);
        }
        mv_label_take(form->problem, mv_make_printable(error->message));
    }
    return NULL;
}

char *mv_ask_for_device(GtkWindow *parent, const char *suggestion, char **key)
{
    g_type_ensure(mv_places_editor_get_type());
    g_autoptr(GtkBuilder) builder =
        gtk_builder_new_from_resource("/memview/dialogs/connect-dialog.ui");
    GObject *recent = gtk_builder_get_object(builder, "recent");
    Form form = {
        GTK_DIALOG(gtk_builder_get_object(builder, "dialog")),
        GTK_ENTRY(gtk_bin_get_child(GTK_BIN(recent))),
        GTK_TOGGLE_BUTTON(gtk_builder_get_object(builder, "is_command")),
        GTK_LABEL(gtk_builder_get_object(builder, "hint")),
        GTK_ENTRY(gtk_builder_get_object(builder, "key")),
        MV_PLACES_EDITOR(gtk_builder_get_object(builder, "places")),
        GTK_LABEL(gtk_builder_get_object(builder, "problem")),
    };
    gtk_window_set_transient_for(GTK_WINDOW(form.dialog), parent);
    gtk_entry_set_activates_default(form.address, TRUE);
    mv_widget_set_accessible_name(form.address, _("Address"));
    list_recent(&form, GTK_COMBO_BOX_TEXT(recent));
    if (suggestion && g_utf8_validate(suggestion, -1, NULL))
        gtk_entry_set_text(form.address, suggestion);
    else
        gtk_combo_box_set_active(GTK_COMBO_BOX(recent), 0);
    on_changed(&form);
    g_signal_connect_swapped(form.address, "changed", G_CALLBACK(on_changed), &form);
    g_signal_connect_swapped(form.is_command, "toggled", G_CALLBACK(on_changed), &form);
    gtk_widget_grab_focus(GTK_WIDGET(form.address));

    char *address = run_form(&form);
    g_autofree char *typed = g_strstrip(g_strdup(address ? gtk_entry_get_text(form.key) : ""));
    *key = *typed ? g_steal_pointer(&typed) : NULL;
    gtk_widget_destroy(GTK_WIDGET(form.dialog));
    return address;
}
