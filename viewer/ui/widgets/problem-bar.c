#include "viewer/ui/widgets/problem-bar.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"
#include "viewer/ui/widgets/helpers.h"

#include <glib/gi18n.h>

enum { MAX_DETAILED_PROBLEMS = 100 };

struct _MvProblemBar {
    GtkBox parent;
    GtkLabel *summary;
    GtkWidget *details_button;
    GtkLabel *details;
    GtkWidget *locate_button;
    char *dismissed;
};

G_DEFINE_TYPE(MvProblemBar, mv_problem_bar, GTK_TYPE_BOX)

static void on_close(MvProblemBar *self)
{
    g_free(self->dismissed);
    self->dismissed = g_strdup(gtk_label_get_text(self->details));
    gtk_widget_hide(GTK_WIDGET(self));
}

static char *join_lines(const GPtrArray *lines)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(lines->len, MAX_DETAILED_PROBLEMS); i++)
        g_string_append_printf(text, "%s%s", i ? "\n\n" : "", (const char *)lines->pdata[i]);
    return g_string_free(text, FALSE);
}

static char *describe_missing_symbols(const MvView *view)
{
    guint files = view->unnamed_modules;
    g_autofree char *share = mv_format_share(view->unnamed_share);
    return g_strdup_printf(
        view->unnamed_share > 0
            ? ngettext("No symbols for %u module (%s of this view)",
                       "No symbols for %u modules (%s of this view)", files)
            : ngettext("No symbols for %u module", "No symbols for %u modules", files),
        files, share);
}

void mv_problem_bar_show(MvProblemBar *self, const MvView *view, const char *link_problem)
{
    if (!view) {
        g_clear_pointer(&self->dismissed, g_free);
        return;
    }
    /* The Heap page says what its histograms lack, so that going there does not move the tabs. */
    MvResult result = *view->result;
    result.query.wants_histograms = FALSE;
    g_autoptr(GPtrArray) problems = mv_describe_problems(&result, view->is_live);
    if (link_problem)
        g_ptr_array_insert(problems, 0, mv_make_printable(link_problem));
    gboolean affects_figures = problems->len > 0;
    guint files = view->symbol_warnings->len;
    mv_label_take(self->summary,
                  affects_figures ? g_strdup(problems->pdata[0]) : describe_missing_symbols(view));
    for (guint i = 0; i < files; i++)
        g_ptr_array_add(problems, g_strdup(view->symbol_warnings->pdata[i]));

    if (view->unnamed_modules && !files)
        g_ptr_array_add(
            problems,
            g_strdup(_("Some functions have no name, since their modules are stripped.")));

    g_autofree char *details = join_lines(problems);
    mv_label_show(self->details, details);
    mv_widget_set_class(self, "worrying", affects_figures);
    gtk_widget_set_visible(self->details_button, affects_figures);
    gtk_widget_set_visible(self->locate_button, view->unnamed_modules > 0);
    if (!problems->len)
        g_clear_pointer(&self->dismissed, g_free);
    gtk_widget_set_visible(GTK_WIDGET(self), problems->len && g_strcmp0(details, self->dismissed));
}

static void mv_problem_bar_finalize(GObject *object)
{
    g_free(MV_PROBLEM_BAR(object)->dismissed);
    G_OBJECT_CLASS(mv_problem_bar_parent_class)->finalize(object);
}

static void mv_problem_bar_class_init(MvProblemBarClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_problem_bar_finalize;
    gtk_widget_class_set_accessible_role(widget, ATK_ROLE_INFO_BAR);
    gtk_widget_class_set_template_from_resource(widget, "/memview/widgets/problem-bar.ui");
    gtk_widget_class_bind_template_child(widget, MvProblemBar, summary);
    gtk_widget_class_bind_template_child(widget, MvProblemBar, details_button);
    gtk_widget_class_bind_template_child(widget, MvProblemBar, details);
    gtk_widget_class_bind_template_child(widget, MvProblemBar, locate_button);
    gtk_widget_class_bind_template_callback(widget, on_close);
}

static void mv_problem_bar_init(MvProblemBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
