#include "viewer/ui/model/insights.h"

#include "viewer/analysis/describe/describe-findings.h"
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/frames/frame-display.h"
#include "viewer/base/text.h"
#include "viewer/ui/model/ranking.h"

#include "viewer/analysis/describe/caveats.h"
#include "viewer/analysis/describe/finding-text.h"
#include <glib/gi18n.h>

enum { MAX_OF_A_KIND = 3, MAX_FINDINGS = 10, MAX_NAME_CHARACTERS = 70, NOTABLE_PERCENT = 10 };
enum { LEAST_NOTABLE_TEMPORARIES = 1000 };

typedef struct {
    const MvView *view;
    const MvResult *result;
    GPtrArray *list;
} Author;

static void insight_free(gpointer data)
{
    MvInsight *self = data;
    g_clear_pointer(&self->selection, mv_selection_unref);
    g_free(self->markup);
    g_free(self->place);
    g_free(self);
}

/* Takes `markup`. */
static MvInsight *add(Author *self, MvTone tone, char *markup)
{
    MvInsight *insight = g_new(MvInsight, 1);
    *insight = (MvInsight){ tone, markup, .link = self->view->request };
    g_ptr_array_add(self->list, insight);
    return insight;
}

/* Takes `text`. */
static MvInsight *add_plain(Author *self, MvTone tone, char *text)
{
    g_autofree char *owned = text;
    return add(self, tone, g_markup_escape_text(owned, -1));
}

/* Takes `selection`, which may be NULL. */
static void link_to(MvInsight *insight, MvPage page, MvSelection *selection)
{
    const MvFrame *frame = selection ? mv_selection_frame(selection) : NULL;
    insight->has_link = TRUE;
    insight->link.page = page;
    insight->link.search = NULL;
    insight->link.grouping = MV_BY_FUNCTION;
    insight->selection = selection;
    if (frame && frame->file && frame->line) {
        g_autofree char *file = g_path_get_basename(frame->file);
        insight->place = g_strdup_printf("%s:%u", file, frame->line);
    }
}

static char *abridge(const char *function)
{
    g_autofree char *name = mv_brief_function(function);
    if (g_utf8_strlen(name, -1) <= MAX_NAME_CHARACTERS)
        return g_steal_pointer(&name);
    g_autofree char *start = g_utf8_substring(name, 0, MAX_NAME_CHARACTERS);
    return g_strconcat(start, "…", NULL);
}

static void add_deaths(Author *self)
{
    const GArray *processes = self->result->processes;
    for (guint i = processes->len, count = 0; i-- && count < MAX_OF_A_KIND;) {
        const MvProcessInfo *info = &g_array_index(processes, MvProcessResult, i).info;
        char *death = mv_describe_death(info);
        if (!death)
            continue;
        MvInsight *insight =
            add_plain(self, info->ran_out_of_memory ? MV_TONE_GRAVE : MV_TONE_WARNING, death);
        link_to(insight, MV_PAGE_CALL_TREE, NULL);
        mv_request_set_metric(&insight->link, MV_METRIC_LIVE, NULL);
        insight->link.query.serial = processes->len > 1 ? info->serial : insight->link.query.serial;
        count++;
    }
}

static void add_finding(Author *self, const MvFinding *finding, gboolean names_process)
{
    g_autoptr(MvFindingText) text = mv_describe_finding(finding, self->result);
    g_autofree char *subject =
        finding->lead->frame ? abridge(text->subject) : g_strdup(text->subject);
    g_autofree char *headline =
        names_process ? g_markup_printf_escaped(_("<b>%s</b> in %s: %s"), subject, text->process,
                                                text->verdict)
                      : g_markup_printf_escaped(_("<b>%s</b>: %s"), subject, text->verdict);
    GString *markup = g_string_new(headline);
    for (guint i = 0; i < text->details->len; i++) {
        const MvFindingDetail *detail = &g_array_index(text->details, MvFindingDetail, i);
        g_autofree char *line = g_markup_printf_escaped("\n<small>%s</small>", detail->text);
        g_string_append(markup, detail->is_essential ? line : "");
    }
    MvInsight *insight = add(self, finding->leaked_bytes ? MV_TONE_GRAVE : MV_TONE_WARNING,
                             g_string_free(markup, FALSE));
    if (!finding->lead->process)
        return;
    link_to(insight, MV_PAGE_LEAKS, mv_selection_new_for_finding(self->view->result, finding));
    mv_request_lead_to_finding(&insight->link, finding);
}

static void add_findings(Author *self, const GPtrArray *findings)
{
    for (guint i = 0; i < MIN(findings->len, MAX_FINDINGS); i++)
        add_finding(self, findings->pdata[i], mv_finding_needs_process(findings, i, self->result));
    guint rest = findings->len - MIN(findings->len, MAX_FINDINGS);
    if (rest)
        link_to(
            add_plain(self, MV_TONE_PLAIN,
                      g_strdup_printf(ngettext("%u more finding", "%u more findings", rest), rest)),
            MV_PAGE_LEAKS, NULL);
    char *forecast = mv_describe_forecast(self->result);
    if (forecast)
        link_to(add_plain(self, MV_TONE_WARNING, forecast), MV_PAGE_LEAKS, NULL);
}

static void add_caveats(Author *self, const GPtrArray *findings)
{
    g_autoptr(GArray) caveats = mv_list_caveats(self->result, findings);
    for (guint i = 0; i < caveats->len; i++) {
        const MvCaveat *caveat = &g_array_index(caveats, MvCaveat, i);
        add_plain(self, caveat->is_all_clear ? MV_TONE_GOOD : MV_TONE_PLAIN,
                  g_strdup(caveat->text));
    }
}

static void add_changes(Author *self)
{
    const MvView *view = self->view;
    g_autoptr(GPtrArray) entries = mv_rank_changes(view->profile);
    for (guint i = 0; i < MIN(entries->len, MAX_OF_A_KIND); i++) {
        const MvEntry *entry = entries->pdata[i];
        const guint64 *own = entry->cost.self;
        g_autofree char *name = abridge(entry->name);
        g_autofree char *change =
            mv_format_change(view->request.metric, own[MV_COLUMN_BASELINE], own[MV_COLUMN_VALUE]);
        link_to(add(self,
                    own[MV_COLUMN_VALUE] > own[MV_COLUMN_BASELINE] ? MV_TONE_WARNING : MV_TONE_GOOD,
                    g_markup_printf_escaped(_("<b>%s</b>: %s against the baseline"), name, change)),
                MV_PAGE_FUNCTIONS, mv_selection_new_for_entry(entry, view->request.metric, NULL));
    }
}

static void add_heaviest(Author *self, MvColumn column, MvMetric metric)
{
    const MvProfile *profile = self->view->profile;
    const MvEntry *best = profile->entries;
    if (!profile->total[column] || !profile->entry_count)
        return;
    for (guint i = 1; i < profile->entry_count; i++) {
        if (profile->entries[i].cost.self[column] > best->cost.self[column])
            best = &profile->entries[i];
    }
    g_autofree char *name = abridge(best->name);
    g_autofree char *value = mv_result_format(self->view->result, metric, best->cost.self[column]);
    g_autofree char *share =
        mv_format_share((double)best->cost.self[column] / (double)profile->total[column]);
    MvSelection *own = mv_selection_new_for_stack(best->result, best->node, metric, NULL);
    g_autofree char *caller = abridge(mv_selection_frame(own)->name);
    const char *title = mv_result_metric_title(self->result, metric);
    gboolean has_caller =
        mv_frame_is_system(best->frame) && !mv_frame_is_system(mv_selection_frame(own));
    MvInsight *insight = add(
        self, MV_TONE_PLAIN,
        has_caller ? g_markup_printf_escaped(_("%s has the largest part of “%s”: %s (%s). Its "
                                               "heaviest stack comes from <b>%s</b>"),
                                             name, title, value, share, caller)
                   : g_markup_printf_escaped(_("<b>%s</b> has the largest part of “%s”: %s (%s)"),
                                             name, title, value, share));
    link_to(insight, MV_PAGE_CALL_TREE, own);
    mv_request_set_metric(&insight->link, metric, insight->link.query.event);
}

static void add_generations(Author *self)
{
    const GArray *marks = self->result->marks, *processes = self->result->processes;
    for (guint number = marks->len, count = 0; number && count < MAX_OF_A_KIND; number--) {
        guint64 bytes = 0, blocks = 0;
        for (guint i = 0; i < processes->len; i++) {
            const GArray *list = g_array_index(processes, MvProcessResult, i).generations.list;
            for (guint j = 0; j < list->len; j++) {
                const MvGeneration *generation = &g_array_index(list, MvGeneration, j);
                bytes += generation->number == number ? generation->live_bytes : 0;
                blocks += generation->number == number ? generation->live_blocks : 0;
            }
        }
        count++;
        if (!bytes)
            continue;
        g_autofree char *amount = mv_format_blocks(bytes, blocks);
        g_autofree char *when = mv_describe_generation(marks, number);
        MvInsight *insight =
            add_plain(self, MV_TONE_PLAIN,
                      g_strdup_printf(_("Allocated %s, and still held: %s"), when, amount));
        link_to(insight, MV_PAGE_CALL_TREE, NULL);
        mv_request_set_generation(&insight->link, number);
    }
}

static void add_temporaries(Author *self)
{
    const guint64 *metrics = self->result->figures.metrics;
    double share =
        (double)metrics[MV_METRIC_TEMPORARY] / (double)MAX(metrics[MV_METRIC_ALLOCATIONS], 1);
    if (metrics[MV_METRIC_TEMPORARY] >= LEAST_NOTABLE_TEMPORARIES &&
        share * 100 >= NOTABLE_PERCENT) {
        g_autofree char *percent = mv_format_share(share);
        MvInsight *insight = add_plain(
            self, MV_TONE_PLAIN,
            g_strdup_printf(_("%s of the allocations are freed before their thread’s next one"),
                            percent));
        link_to(insight, MV_PAGE_FUNCTIONS, NULL);
        mv_request_set_metric(&insight->link, MV_METRIC_TEMPORARY, NULL);
    }
}

GPtrArray *mv_list_insights(const MvView *view)
{
    const MvResult *result = view->result;
    Author self = { view, result, g_ptr_array_new_with_free_func(insight_free) };
    char *snapshot = mv_describe_snapshot(result);
    if (snapshot)
        add_plain(&self, MV_TONE_PLAIN, snapshot);
    if (view->baseline && !mv_describe_missing_metric(view->baseline, view->request.metric))
        add_changes(&self);
    add_deaths(&self);
    add_findings(&self, view->findings);
    add_caveats(&self, view->findings);
    add_generations(&self);
    add_heaviest(&self, MV_COLUMN_VALUE, view->request.metric);
    if (view->request.metric != MV_METRIC_CPU)
        add_heaviest(&self, MV_COLUMN_CPU, MV_METRIC_CPU);
    add_temporaries(&self);
    return self.list;
}
