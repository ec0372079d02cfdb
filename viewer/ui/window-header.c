/* The header bar's subtitle and menus. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"
#include "viewer/export/formats.h"
#include "viewer/link/keys.h"
#include "viewer/ui/window-private.h"

#include <glib/gi18n.h>

enum { MAX_RECENT_DEVICES = 8 };

static void add_part(GString *line, const char *part)
{
    g_autofree char *printable = mv_make_printable(part ? part : "");
    if (*printable)
        g_string_append_printf(line, "%s%s", line->len ? " · " : "", printable);
}

char *mv_window_describe_view(const MvView *view, gboolean is_link_lost)
{
    GString *line = g_string_new(NULL);
    const GArray *processes = view->result->processes;
    const MvProcessInfo *first =
        processes->len ? &g_array_index(processes, MvProcessResult, 0).info : NULL;
    g_autofree char *who =
        processes->len == 1
            ? mv_describe_process(first)
            : g_strdup_printf(ngettext("%u process", "%u processes", processes->len),
                              processes->len);
    g_autofree char *end = processes->len == 1 && first->end ? mv_describe_end(first) : NULL;
    add_part(line, who);
    add_part(line, view->result->device.host);
    add_part(line, first ? first->arch : NULL);
    add_part(line, end);
    add_part(line, view->result->device.snapshot_reason ? _("snapshot") : NULL);
    add_part(line, is_link_lost ? _("link lost") : view->is_live ? _("live") : NULL);
    add_part(line, view->is_live && mv_view_is_paused(view) ? _("paused") : NULL);
    return g_string_free(line, FALSE);
}

static void add_item(GMenu *menu, const char *text, const char *action, GVariant *target)
{
    g_autofree char *printable = mv_make_printable(text);
    g_auto(GStrv) parts = g_strsplit(printable, "_", -1);
    g_autofree char *label = g_strjoinv("__", parts);
    g_autoptr(GMenuItem) item = g_menu_item_new(label, NULL);
    g_menu_item_set_action_and_target_value(item, action, target);
    g_menu_append_item(menu, item);
}

static void list_devices(GMenu *menu)
{
    g_auto(GStrv) names = mv_devices_list();
    g_menu_remove_all(menu);
    for (guint i = 0; names[i] && i < MAX_RECENT_DEVICES; i++)
        add_item(menu, names[i], "win.connect-to", g_variant_new_bytestring(names[i]));
}

void mv_window_add_menus(MvWindow *self)
{
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource("/memview/menus.ui");
    GMenu *formats = G_MENU(gtk_builder_get_object(builder, "formats"));
    for (const MvFormat *format = mv_formats; format->name; format++) {
        g_autofree char *title = g_strdup_printf(_("%s…"), _(format->title));
        add_item(formats, title, "win.export", g_variant_new_string(format->name));
    }
    gtk_menu_button_set_menu_model(self->menu_button,
                                   G_MENU_MODEL(gtk_builder_get_object(builder, "main")));
    gtk_menu_button_set_menu_model(self->recent_button,
                                   G_MENU_MODEL(gtk_builder_get_object(builder, "sources")));
    g_signal_connect_object(self->recent_button, "toggled", G_CALLBACK(list_devices),
                            gtk_builder_get_object(builder, "devices"), G_CONNECT_SWAPPED);
}
