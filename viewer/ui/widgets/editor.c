#include "viewer/ui/widgets/editor.h"

#include "viewer/ui/model/settings.h"
#include "viewer/ui/widgets/helpers.h"

#include <glib/gi18n.h>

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
