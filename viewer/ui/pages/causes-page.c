/* Memory over time, stacked by cause, with a legend whose findings lead to their stacks. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/describe/finding-text.h"
#include "viewer/base/text.h"
#include "viewer/draw/bands.h"
#include "viewer/ui/pages/pages.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/link-row.h"

#include <glib/gi18n.h>

struct _MvCausesPage {
    GtkBox parent;
    GtkWidget *chart;
    GtkListBox *legend;
    MvShownView shown;
};

G_DEFINE_TYPE(MvCausesPage, mv_causes_page, GTK_TYPE_BOX)

static gboolean on_chart_draw(MvCausesPage *self, cairo_t *cr)
{
    const MvView *view = self->shown.view;
    MvCanvas canvas = mv_widget_canvas(self->chart, cr);
    if (view)
        mv_bands_draw(view->causes, view->timeline, &canvas);
    return GDK_EVENT_PROPAGATE;
}

static const char *name_cause(const MvCauses *causes, const MvBand *band)
{
    if (band->cause == MV_CAUSE_UNEXPLAINED)
        return causes->knows_pages ? _("variables, and what is not explained")
                                   : _("all but the heap’s blocks");
    if (band->cause == MV_CAUSE_HEAP && causes->bands[0].finding)
        return _("other heap blocks");
    return mv_describe_cause(band->cause);
}

static char *write_label(const MvCauses *causes, guint index)
{
    const MvBand *band = &causes->bands[index];
    MvColour colour = mv_band_colour(causes, index);
    g_autofree char *swatch =
        g_strdup_printf("<span foreground=\"#%02x%02x%02x\">■</span> ", (int)(colour.red * 255),
                        (int)(colour.green * 255), (int)(colour.blue * 255));
    g_autofree char *subject = band->finding && band->finding->lead->frame
                                   ? mv_describe_finding_subject(band->finding)
                                   : NULL;
    g_autofree char *name =
        !subject ? g_markup_escape_text(name_cause(causes, band), -1)
        : band->cause == MV_CAUSE_HEAP
            ? g_markup_printf_escaped("<b>%s</b>", subject)
            : g_markup_printf_escaped(_("%s, with <b>%s</b>"), name_cause(causes, band), subject);
    return g_strconcat(swatch, name, NULL);
}

static void on_band_activated(MvCausesPage *self, GtkListBoxRow *row)
{
    MvView *view = self->shown.view;
    const MvFinding *finding = view->causes->bands[gtk_list_box_row_get_index(row)].finding;
    MvRequest request = view->request;
    mv_request_lead_to_finding(&request, finding);
    mv_session_select(self->shown.session, mv_selection_new_for_finding(view->result, finding),
                      TRUE);
    mv_session_ask(self->shown.session, &request);
}

void mv_causes_page_show(GtkWidget *page, MvSession *session)
{
    MvCausesPage *self = MV_CAUSES_PAGE(page);
    if (mv_shown_view_update(&self->shown, session) <= MV_NEWS_CLEARED)
        return;
    const MvCauses *causes = self->shown.view->causes;
    for (guint i = 0; i < causes->band_count; i++) {
        g_autofree char *label = write_label(causes, i);
        g_autofree char *size = mv_format_bytes(mv_round_rate(causes->bands[i].latest_bytes));
        mv_link_row_show(mv_link_list_get_row(self->legend, i), NULL, NULL, label, size,
                         causes->bands[i].finding != NULL);
    }
    mv_link_list_truncate(self->legend, causes->band_count);
    gtk_widget_queue_draw(self->chart);
}

static void mv_causes_page_finalize(GObject *object)
{
    mv_shown_view_update(&MV_CAUSES_PAGE(object)->shown, NULL);
    G_OBJECT_CLASS(mv_causes_page_parent_class)->finalize(object);
}

static void mv_causes_page_class_init(MvCausesPageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_causes_page_finalize;
    gtk_widget_class_set_template_from_resource(widget, "/memview/pages/causes-page.ui");
    gtk_widget_class_bind_template_child(widget, MvCausesPage, chart);
    gtk_widget_class_bind_template_child(widget, MvCausesPage, legend);
    gtk_widget_class_bind_template_callback(widget, on_chart_draw);
    gtk_widget_class_bind_template_callback(widget, on_band_activated);
}

static void mv_causes_page_init(MvCausesPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
