#include "viewer/ui/widgets/snapshot-list.h"

#include "common/format.h"
#include "viewer/base/text.h"
#include "viewer/link/snapshots.h"
#include "viewer/ui/widgets/link-row.h"

#include <glib/gi18n.h>

enum { MAX_ROWS = 100 };

struct _MvSnapshotList {
    GtkBox parent;
    GtkListBox *list;
};

G_DEFINE_TYPE(MvSnapshotList, mv_snapshot_list, GTK_TYPE_BOX)

static void show_snapshot(MvLinkRow *row, const MvSnapshot *snapshot)
{
    g_autoptr(GDateTime) time = mv_snapshot_dup_time(snapshot);
    g_autofree char *when = time ? g_date_time_format(time, "%F %R") : g_strdup(_("time unknown"));
    g_autofree char *size = mv_format_bytes(snapshot->bytes);
    g_autofree char *note =
        g_strdup_printf(_("run %lu · %s · %s"), (gulong)snapshot->run, when, size);
    const char *reason = mv_snapshot_describe_reason(snapshot);
    g_autofree char *markup =
        *snapshot->subject ? g_markup_printf_escaped("<b>%s</b>: %s", snapshot->subject, reason)
                           : g_markup_printf_escaped(_("All processes: %s"), reason);
    gboolean is_grave =
        snapshot->reason == MT_REASON_DEATH || snapshot->reason == MT_REASON_LOW_MEMORY;
    mv_link_row_show(row, is_grave ? "dialog-error-symbolic" : "document-open-recent-symbolic",
                     is_grave ? "grave" : "dim-label", markup, note, TRUE);
    gtk_actionable_set_action_target_value(GTK_ACTIONABLE(row),
                                           g_variant_new_bytestring(snapshot->name));
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "win.open-snapshot");
}

void mv_snapshot_list_show(MvSnapshotList *self, const GPtrArray *snapshots)
{
    guint count = snapshots ? MIN(snapshots->len, MAX_ROWS) : 0;
    for (guint i = 0; i < count; i++)
        show_snapshot(mv_link_list_get_row(self->list, i), snapshots->pdata[i]);
    mv_link_list_truncate(self->list, count);
    gtk_widget_set_visible(GTK_WIDGET(self), count > 0);
}

static void mv_snapshot_list_class_init(MvSnapshotListClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget, "/memview/widgets/snapshot-list.ui");
    gtk_widget_class_bind_template_child(widget, MvSnapshotList, list);
}

static void mv_snapshot_list_init(MvSnapshotList *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
