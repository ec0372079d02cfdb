#include "viewer/ui/status-page.h"

#include "viewer/analysis/text.h"

#include <glib/gi18n.h>

struct _MvStatusPage {
    GtkBox parent;
    GtkImage *icon;
    GtkLabel *title;
    GtkLabel *detail;
    GtkProgressBar *progress;
    GtkStack *controls;
    GtkEntry *key;
};

G_DEFINE_TYPE(MvStatusPage, mv_status_page, GTK_TYPE_BOX)

static const struct {
    const char *icon;
    const char *title;
    const char *controls;
} statuses[] = {
    [MV_STATUS_NOTHING_OPEN] = { "network-wired-symbolic", N_("See Where Memory Goes"), "start" },
    [MV_STATUS_LOADING] = { "document-open-symbolic", N_("Loading…"), "cancel" },
    [MV_STATUS_CONNECTING] = { "network-transmit-receive-symbolic", N_("Connecting…"), "cancel" },
    [MV_STATUS_NEEDS_KEY] = { "dialog-password-symbolic", N_("Enter the Device’s Key"), "key" },
    [MV_STATUS_UNREACHABLE] = { "network-offline-symbolic", N_("Could Not Connect"), "retry" },
    [MV_STATUS_FAILED] = { "dialog-error-symbolic", N_("Nothing to Show"), "start" },
};

void mv_status_page_show(MvStatusPage *self, MvStatus status, const char *detail, double progress)
{
    g_autofree char *printable = mv_make_printable(detail);
    gtk_image_set_from_icon_name(self->icon, statuses[status].icon, GTK_ICON_SIZE_DIALOG);
    gtk_label_set_text(self->title, _(statuses[status].title));
    gtk_label_set_text(self->detail, printable);
    gtk_widget_set_visible(GTK_WIDGET(self->progress), status == MV_STATUS_LOADING);
    gtk_progress_bar_set_fraction(self->progress, progress);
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
    gtk_widget_class_bind_template_callback(widget, gtk_button_clicked);
}

static void mv_status_page_init(MvStatusPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
