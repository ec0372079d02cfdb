#include "viewer/ui/status-page.h"

#include "viewer/base/text.h"
#include "viewer/link/keys.h"
#include "viewer/ui/model/settings.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/link-row.h"

#include <glib/gi18n.h>

enum { MAX_RECENT_OF_A_KIND = 4 };

struct _MvStatusPage {
    GtkScrolledWindow parent;
    GtkImage *icon;
    GtkLabel *title;
    GtkLabel *detail;
    GtkProgressBar *progress;
    GtkStack *controls;
    GtkListBox *recent;
    GtkEntry *key;
    GtkButton *use_key;
};

G_DEFINE_TYPE(MvStatusPage, mv_status_page, GTK_TYPE_SCROLLED_WINDOW)

static const struct {
    const char *icon;
    const char *title;
    const char *controls;
} statuses[] = {
    [MV_STATUS_NOTHING_OPEN] = { "network-wired-symbolic", N_("See Where Memory Goes"), "start" },
    [MV_STATUS_LOADING] = { "document-open-symbolic", N_("Loading…"), "cancel" },
    [MV_STATUS_CONNECTING] = { "network-transmit-receive-symbolic", N_("Connecting…"), "cancel" },
    [MV_STATUS_NEEDS_KEY] = { "dialog-password-symbolic", N_("Enter the Device’s Key"), "key" },
    [MV_STATUS_NEEDS_DEPLOYING] = { "folder-download-symbolic", N_("The Device Has No Collector"),
                                    "deploy" },
    [MV_STATUS_UNREACHABLE] = { "network-offline-symbolic", N_("Could Not Connect"), "retry" },
    [MV_STATUS_FAILED] = { "dialog-error-symbolic", N_("Nothing to Show"), "start" },
};

static void aim(gpointer widget, const char *action, const char *target)
{
    gtk_actionable_set_action_target_value(widget, g_variant_new_bytestring(target));
    gtk_actionable_set_action_name(widget, action);
}

static MvLinkRow *add_recent(MvStatusPage *self, guint index, const char *icon, const char *name,
                             const char *note)
{
    MvLinkRow *row = mv_link_list_get_row(self->recent, index);
    g_autofree char *printable = mv_make_printable(name);
    g_autofree char *markup = g_markup_escape_text(printable, -1);
    g_autofree char *printable_note = mv_make_printable(note);
    mv_link_row_show(row, icon, NULL, markup, printable_note, FALSE);
    gtk_list_box_row_set_activatable(GTK_LIST_BOX_ROW(row), TRUE);
    return row;
}

static void list_recent(MvStatusPage *self)
{
    g_auto(GStrv) devices = mv_devices_list();
    g_auto(GStrv) files = mv_settings_list_recent_files();
    guint count = 0;
    mv_link_list_truncate(self->recent, 0);
    for (guint i = 0; devices[i] && i < MAX_RECENT_OF_A_KIND; i++) {
        MvLinkRow *row = add_recent(self, count++, "network-wired-symbolic", devices[i], "");
        GtkWidget *forget =
            gtk_button_new_from_icon_name("window-close-symbolic", GTK_ICON_SIZE_MENU);
        aim(row, "win.connect-to", devices[i]);
        aim(forget, "win.forget-device", devices[i]);
        gtk_widget_set_tooltip_text(forget, _("Forget this device, its key and its symbol paths"));
        mv_widget_set_accessible_name(forget, _("Forget"));
        mv_widget_add_class(forget, "flat");
        gtk_widget_show(forget);
        mv_link_row_append(row, forget);
    }
    for (guint i = 0; files[i] && i < MAX_RECENT_OF_A_KIND; i++) {
        g_autofree char *name = g_path_get_basename(files[i]);
        g_autofree char *folder = g_path_get_dirname(files[i]);
        aim(add_recent(self, count++, "text-x-generic-symbolic", name, folder), "win.open-recent",
            files[i]);
    }
    gtk_widget_set_visible(GTK_WIDGET(self->recent), count > 0);
}

static void on_key_entered(MvStatusPage *self)
{
    gtk_button_clicked(self->use_key);
}

void mv_status_page_show(MvStatusPage *self, MvStatus status, const char *detail, double progress)
{
    g_autofree char *printable = mv_make_printable(detail);
    gtk_image_set_from_icon_name(self->icon, statuses[status].icon, GTK_ICON_SIZE_DIALOG);
    gtk_label_set_text(self->title, _(statuses[status].title));
    gtk_label_set_text(self->detail, printable);
    gtk_widget_set_visible(GTK_WIDGET(self->progress), status == MV_STATUS_LOADING);
    if (progress < 0)
        gtk_progress_bar_pulse(self->progress);
    else
        gtk_progress_bar_set_fraction(self->progress, progress);
    if (status == MV_STATUS_NOTHING_OPEN || status == MV_STATUS_FAILED)
        list_recent(self);
    gtk_stack_set_visible_child_name(self->controls, statuses[status].controls);
    if (status == MV_STATUS_NEEDS_KEY)
        gtk_widget_grab_focus(GTK_WIDGET(self->key));
}

const char *mv_status_page_get_key(MvStatusPage *self)
{
    return gtk_entry_get_text(self->key);
}

static void mv_status_page_class_init(MvStatusPageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget, "/memview/status-page.ui");
    gtk_widget_class_bind_template_child(widget, MvStatusPage, icon);
    gtk_widget_class_bind_template_child(widget, MvStatusPage, title);
    gtk_widget_class_bind_template_child(widget, MvStatusPage, detail);
    gtk_widget_class_bind_template_child(widget, MvStatusPage, progress);
    gtk_widget_class_bind_template_child(widget, MvStatusPage, controls);
    gtk_widget_class_bind_template_child(widget, MvStatusPage, key);
    gtk_widget_class_bind_template_child(widget, MvStatusPage, recent);
    gtk_widget_class_bind_template_child(widget, MvStatusPage, use_key);
    gtk_widget_class_bind_template_callback(widget, on_key_entered);
}

static void mv_status_page_init(MvStatusPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
