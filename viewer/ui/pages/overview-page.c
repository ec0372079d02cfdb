/* The main figures, and then the findings, each a link to where it can be looked into. */
#include "viewer/analysis/describe/describe-findings.h"
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/query/forecast.h"
#include "viewer/base/text.h"
#include "viewer/ui/model/insights.h"
#include "viewer/ui/pages/pages.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/link-row.h"
#include "viewer/ui/widgets/snapshot-list.h"
#include "viewer/ui/widgets/tile.h"

#include <glib/gi18n.h>

static const MvMetric tile_metrics[] = { MV_METRIC_PEAK, MV_METRIC_LIVE, MV_METRIC_LEAKED,
                                         MV_METRIC_GROWTH, MV_METRIC_ALLOCATIONS };
enum { METRIC_TILES = G_N_ELEMENTS(tile_metrics) };

struct _MvOverviewPage {
    GtkScrolledWindow parent;
    GtkBox *tile_box;
    GtkWidget *findings_box;
    GtkListBox *findings;
    GtkWidget *snapshots;
    GtkLabel *about;
    MvTile *tiles[METRIC_TILES + 1];
    MvShownView shown;
};

G_DEFINE_TYPE(MvOverviewPage, mv_overview_page, GTK_TYPE_SCROLLED_WINDOW)

static char *write_note(const MvView *view, MvMetric metric)
{
    const MvResult *result = view->result;
    const MvFigures *figures = &result->figures;
    g_autofree char *part = NULL;
    if (mv_describe_missing_metric(result, metric) && mv_result_is_inspection(result))
        return g_strdup(_("not known"));
    if (mv_describe_missing_metric(result, metric))
        return g_strdup(metric == MV_METRIC_LEAKED        ? _("no scan has run")
                        : metric == MV_METRIC_ALLOCATIONS ? _("not counted")
                                                          : _("too little history"));
    if (view->baseline && !mv_describe_missing_metric(view->baseline, metric)) {
        return mv_format_change(metric, view->baseline->figures.metrics[metric],
                                figures->metrics[metric]);
    }
    switch (metric) {
    case MV_METRIC_PEAK:
        if (result->processes->len != 1)
            return g_strdup(_("of each, added up"));
        part = mv_format_time(g_array_index(result->processes, MvProcessResult, 0).peak_tick, 100);
        return g_strdup_printf(_("at %s"), part);
    case MV_METRIC_LIVE:
        part = mv_format_count(figures->live_blocks);
        return g_strdup_printf(ngettext("%s block", "%s blocks", figures->live_blocks), part);
    case MV_METRIC_LEAKED:
        if (result->has_lower_bound)
            return g_strdup(_("or more"));
        part = mv_describe_uncertain(result);
        return g_strdup(part ? _("more is uncertain") : _("unreachable"));
    case MV_METRIC_GROWTH:
        part = mv_format_duration(mv_result_ticks_left(result));
        return mv_result_ticks_left(result) ? g_strdup_printf(_("%s left"), part)
                                            : g_strdup(_("sustained"));
    default:
        part = mv_format_count(mv_view_allocation_rate(view));
        return g_strdup_printf(_("%s a second"), part);
    }
}

static void show_rss(MvTile *tile, const MvResidency *residency)
{
    g_autofree char *rss = mv_format_bytes(residency ? residency->rss_bytes : 0);
    mv_tile_show(tile, _("RSS"), residency ? rss : "—", _("when inspected"), FALSE);
}

static void show_tiles(MvOverviewPage *self, const MvView *view)
{
    const MvResult *result = view->result;
    const gboolean is_inspection = mv_result_is_inspection(result);
    for (int i = 0; i < METRIC_TILES; i++) {
        MvMetric metric = tile_metrics[i];
        guint64 figure = result->figures.metrics[metric];
        g_autofree char *value = mv_result_format(view->result, metric, figure);
        g_autofree char *note = write_note(view, metric);
        mv_tile_show(self->tiles[i], mv_result_metric_title(result, metric),
                     mv_describe_missing_metric(result, metric) ? "—" : value, note,
                     figure && (metric == MV_METRIC_LEAKED || metric == MV_METRIC_GROWTH));
        gtk_widget_set_visible(GTK_WIDGET(self->tiles[i]), !is_inspection ||
                                                               metric == MV_METRIC_LIVE ||
                                                               metric == MV_METRIC_LEAKED);
    }
    if (is_inspection) {
        show_rss(self->tiles[METRIC_TILES],
                 g_array_index(result->processes, MvProcessResult, 0).residency);
        return;
    }
    g_autofree char *share = mv_format_share(mv_figures_complete_share(&result->figures));
    g_autofree char *lost = mv_format_count(result->lost_events);
    g_autofree char *note =
        result->lost_events
            ? g_strdup_printf(ngettext("%s event lost", "%s events lost", result->lost_events),
                              lost)
            : g_strdup(result->is_sampled ? _("sampled") : _("no event lost"));
    mv_tile_show(self->tiles[METRIC_TILES], _("Complete Stacks"), share, note, FALSE);
}

static void on_tile_clicked(MvOverviewPage *self, MvTile *tile)
{
    int index = 0;
    while (index < METRIC_TILES - 1 && self->tiles[index] != tile)
        index++;
    MvMetric metric = tile_metrics[index];
    MvRequest request = mv_session_get_request(self->shown.session);
    if (metric == MV_METRIC_LEAKED || metric == MV_METRIC_GROWTH) {
        request.page = MV_PAGE_LEAKS;
    } else {
        request.page = MV_PAGE_FLAME_GRAPH;
        mv_request_set_metric(&request, metric, NULL);
    }
    mv_session_ask(self->shown.session, &request);
}

static void show_findings(MvOverviewPage *self, const GPtrArray *insights)
{
    static const char *const looks[][2] = {
        [MV_TONE_PLAIN] = { "dialog-information-symbolic", "dim-label" },
        [MV_TONE_GOOD] = { "emblem-ok-symbolic", "good" },
        [MV_TONE_WARNING] = { "dialog-warning-symbolic", "worrying" },
        [MV_TONE_GRAVE] = { "dialog-error-symbolic", "grave" },
    };
    gboolean is_alarming = FALSE;
    for (guint i = 0; i < insights->len; i++) {
        const MvInsight *insight = insights->pdata[i];
        is_alarming |= insight->tone >= MV_TONE_WARNING;
        mv_link_row_show(mv_link_list_get_row(self->findings, i), looks[insight->tone][0],
                         looks[insight->tone][1], insight->markup, insight->place,
                         insight->has_link);
    }
    /* After a reboot there is little to find, and the answer is in a snapshot. */
    gtk_box_reorder_child(GTK_BOX(gtk_widget_get_parent(self->snapshots)), self->snapshots,
                          is_alarming ? 2 : 1);
    mv_link_list_truncate(self->findings, insights->len);
    gtk_widget_set_visible(self->findings_box, insights->len > 0);
}

static void on_finding_activated(MvOverviewPage *self, GtkListBoxRow *row)
{
    const MvInsight *insight = self->shown.view->insights->pdata[gtk_list_box_row_get_index(row)];
    MvSelection *selection = insight->selection ? mv_selection_ref(insight->selection) : NULL;
    mv_session_select(self->shown.session, selection, TRUE);
    mv_session_ask(self->shown.session, &insight->link);
}

static void add_fact(GString *text, const char *fact)
{
    g_autofree char *printable = mv_make_printable(fact ? fact : "");
    if (*printable)
        g_string_append_printf(text, "%s%s", text->len ? " · " : "", printable);
}

static char *describe_origin(const MvResult *result)
{
    GString *text = g_string_new(NULL);
    const MvDevice *device = &result->device;
    g_autofree char *system = mv_describe_system(device);
    g_autofree char *range = mv_describe_range(result);
    if (result->processes->len == 1)
        add_fact(text, g_array_index(result->processes, MvProcessResult, 0).info.executable);
    add_fact(text, device->host);
    add_fact(text, system);
    add_fact(text, range);
    return g_string_free(text, FALSE);
}

void mv_overview_page_show(GtkWidget *page, MvSession *session)
{
    MvOverviewPage *self = MV_OVERVIEW_PAGE(page);
    if (mv_shown_view_update(&self->shown, session) <= MV_NEWS_CLEARED)
        return;
    const MvView *view = self->shown.view;
    gtk_widget_set_visible(GTK_WIDGET(self->tile_box), view->result->processes->len > 0);
    show_tiles(self, view);
    show_findings(self, view->insights);
    mv_label_take(self->about, describe_origin(view->result));
}

GtkWidget *mv_overview_page_get_snapshots(MvOverviewPage *self)
{
    return self->snapshots;
}

static void mv_overview_page_finalize(GObject *object)
{
    mv_shown_view_update(&MV_OVERVIEW_PAGE(object)->shown, NULL);
    G_OBJECT_CLASS(mv_overview_page_parent_class)->finalize(object);
}

static void mv_overview_page_class_init(MvOverviewPageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_overview_page_finalize;
    g_type_ensure(mv_snapshot_list_get_type());
    gtk_widget_class_set_template_from_resource(widget, "/memview/pages/overview-page.ui");
    gtk_widget_class_bind_template_child(widget, MvOverviewPage, tile_box);
    gtk_widget_class_bind_template_child(widget, MvOverviewPage, findings_box);
    gtk_widget_class_bind_template_child(widget, MvOverviewPage, findings);
    gtk_widget_class_bind_template_child(widget, MvOverviewPage, snapshots);
    gtk_widget_class_bind_template_child(widget, MvOverviewPage, about);
    gtk_widget_class_bind_template_callback(widget, on_finding_activated);
}

static void mv_overview_page_init(MvOverviewPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    for (gsize i = 0; i < G_N_ELEMENTS(self->tiles); i++) {
        self->tiles[i] = g_object_new(mv_tile_get_type(), "visible", TRUE, NULL);
        g_signal_connect_swapped(self->tiles[i], "clicked", G_CALLBACK(on_tile_clicked), self);
        gtk_container_add(GTK_CONTAINER(self->tile_box), GTK_WIDGET(self->tiles[i]));
    }
}
