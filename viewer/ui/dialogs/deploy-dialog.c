/* Shows the work of `memview deploy`, and then its report. */
#include "viewer/base/text.h"
#include "viewer/link/deploy.h"
#include "viewer/ui/dialogs/dialogs.h"
#include "viewer/ui/widgets/helpers.h"

static void deploy(GTask *task, G_GNUC_UNUSED gpointer source, gpointer address,
                   GCancellable *cancellable)
{
    GError *error = NULL;
    MvDeployment *deployment =
        mv_deploy(&(MvDeployRequest){ .destination = address }, cancellable, &error);
    if (deployment)
        g_task_return_pointer(task, deployment, (GDestroyNotify)mv_deployment_free);
    else
        g_task_return_error(task, error);
}

static void on_deployed(G_GNUC_UNUSED GObject *source, GAsyncResult *result, gpointer data)
{
    g_autoptr(GtkBuilder) builder = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(MvDeployment) deployment = g_task_propagate_pointer(G_TASK(result), &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    GtkWidget *connect = GTK_WIDGET(gtk_builder_get_object(builder, "connect"));
    GtkLabel *label = GTK_LABEL(gtk_builder_get_object(builder, deployment ? "report" : "problem"));
    gtk_widget_hide(GTK_WIDGET(gtk_builder_get_object(builder, "working")));
    mv_label_take(label, deployment ? g_strchomp(g_strdup(deployment->report))
                                    : mv_make_printable(error->message));
    gtk_widget_set_sensitive(connect, deployment != NULL);
    if (deployment)
        gtk_widget_grab_focus(connect);
}

gboolean mv_run_deployment(GtkWindow *parent, const char *address)
{
    g_autoptr(GtkBuilder) builder =
        gtk_builder_new_from_resource("/memview/dialogs/deploy-dialog.ui");
    GtkDialog *dialog = GTK_DIALOG(gtk_builder_get_object(builder, "dialog"));
    gtk_window_set_transient_for(GTK_WINDOW(dialog), parent);
    gtk_header_bar_set_subtitle(GTK_HEADER_BAR(gtk_dialog_get_header_bar(dialog)), address);

    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, cancellable, on_deployed, g_object_ref(builder));
    g_task_set_task_data(task, g_strdup(address), g_free);
    g_task_run_in_thread(task, deploy);
    gboolean connects = gtk_dialog_run(dialog) == GTK_RESPONSE_OK;
    g_cancellable_cancel(cancellable);
    gtk_widget_destroy(GTK_WIDGET(dialog));
    return connects;
}
