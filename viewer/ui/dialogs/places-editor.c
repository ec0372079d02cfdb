#include "viewer/ui/dialogs/places-editor.h"

#include "viewer/ui/dialogs/dialogs.h"

#include <glib/gi18n.h>

#define SEPARATOR ";"

struct _MvPlacesEditor {
    GtkGrid parent;
    GtkEntry *sysroot;
    GtkEntry *debug_dirs;
    GtkEntry *source_maps;
    char *missing_source;
};

G_DEFINE_TYPE(MvPlacesEditor, mv_places_editor, GTK_TYPE_GRID)

static void set_text(GtkEntry *entry, char *text)
{
    g_autofree char *owned = text;
    g_autofree char *valid = g_utf8_make_valid(owned ? owned : "", -1);
    gtk_entry_set_text(entry, valid);
}

void mv_places_editor_set(MvPlacesEditor *self, const MvPlaces *places)
{
    set_text(self->sysroot, g_strdup(places->sysroot));
    set_text(self->debug_dirs, g_strjoinv(SEPARATOR " ", places->debug_dirs));
    set_text(self->source_maps, g_strjoinv(SEPARATOR " ", places->source_maps));
}

static char *expand_path(const char *typed)
{
    if (g_str_has_prefix(typed, "~/"))
        return g_build_filename(g_get_home_dir(), typed + 2, NULL);
    return g_canonicalize_filename(typed, NULL);
}

static char *read_part(const char *typed, gboolean is_map, GError **error)
{
    const char *equals = is_map ? strchr(typed, '=') : NULL;
    if (is_map && !equals) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                    _("A source map is written OLD=NEW, unlike “%s”"), typed);
        return NULL;
    }
    g_autofree char *path = expand_path(equals ? equals + 1 : typed);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_strdup_printf("%.*s%s", equals ? (int)(equals + 1 - typed) : 0, typed, path);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _("“%s” does not exist"), path);
    return NULL;
}

static GStrv read_list(GtkEntry *entry, gboolean is_map, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(gtk_entry_get_text(entry), SEPARATOR, -1);
    g_auto(GStrv) list = g_new0(char *, g_strv_length(parts) + 1);
    for (char **part = parts, **next = list; *part; part++) {
        if (!*g_strstrip(*part))
            continue;
        *next = read_part(*part, is_map, error);
        if (!*next++)
            return NULL;
    }
    return g_steal_pointer(&list);
}

gboolean mv_places_editor_get(MvPlacesEditor *self, MvPlaces *out, GError **error)
{
    g_autofree char *sysroot = g_strstrip(g_strdup(gtk_entry_get_text(self->sysroot)));
    out->sysroot = *sysroot ? read_part(sysroot, FALSE, error) : NULL;
    if (*sysroot && !out->sysroot)
        return FALSE;
    out->debug_dirs = read_list(self->debug_dirs, FALSE, error);
    out->source_maps = out->debug_dirs ? read_list(self->source_maps, TRUE, error) : NULL;
    return out->source_maps != NULL;
}

void mv_places_editor_set_missing_source(MvPlacesEditor *self, const char *path)
{
    g_free(self->missing_source);
    self->missing_source = g_strdup(path);
}

/* Takes off the ends that the two paths share, so that the map serves their neighbours too. */
static char *make_map(const char *old, const char *new)
{
    gsize old_length = strlen(old), new_length = strlen(new), shared = 0;
    for (gsize i = 1; i < MIN(old_length, new_length) && old[old_length - i] == new[new_length - i];
         i++)
        shared = old[old_length - i] == '/' ? i : shared;
    return g_strdup_printf("%.*s=%.*s", (int)(old_length - shared), old, (int)(new_length - shared),
                           new);
}

static void on_browse(MvPlacesEditor *self, G_GNUC_UNUSED GtkEntryIconPosition position,
                      G_GNUC_UNUSED GdkEvent *event, GtkEntry *entry)
{
    gboolean is_map = entry == self->source_maps, wants_file = is_map && self->missing_source;
    g_autofree char *path = mv_ask_for_path(
        GTK_WINDOW(gtk_widget_get_toplevel(GTK_WIDGET(self))),
        wants_file ? _("Find the Source File") : _("Choose a Folder"),
        wants_file ? GTK_FILE_CHOOSER_ACTION_OPEN : GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, NULL);
    if (!path)
        return;
    g_autofree char *part = wants_file ? make_map(self->missing_source, path)
                                       : g_strconcat(is_map ? "/=" : "", path, NULL);
    const char *old = entry == self->sysroot ? "" : gtk_entry_get_text(entry);
    set_text(entry, g_strconcat(old, *old ? SEPARATOR " " : "", part, NULL));
}

static void mv_places_editor_finalize(GObject *object)
{
    g_free(MV_PLACES_EDITOR(object)->missing_source);
    G_OBJECT_CLASS(mv_places_editor_parent_class)->finalize(object);
}

static void mv_places_editor_class_init(MvPlacesEditorClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_places_editor_finalize;
    gtk_widget_class_set_template_from_resource(widget, "/memview/dialogs/places-editor.ui");
    gtk_widget_class_bind_template_child(widget, MvPlacesEditor, sysroot);
    gtk_widget_class_bind_template_child(widget, MvPlacesEditor, debug_dirs);
    gtk_widget_class_bind_template_child(widget, MvPlacesEditor, source_maps);
    gtk_widget_class_bind_template_callback(widget, on_browse);
}

static void mv_places_editor_init(MvPlacesEditor *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
