#include "viewer/ui/model/suspects.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/base/order.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

enum { MAX_HELD_ROWS = 5 };

static int compare_suspects(gconstpointer a, gconstpointer b)
{
    const MvSuspect *left = a, *right = b;
    int order = mv_ascending(mv_suspect_is_count(left), mv_suspect_is_count(right));
    return order ? order : mv_descending(left->value, right->value);
}

static void name_suspect(MvSuspect *self)
{
    g_autoptr(MvSelection) place =
        mv_selection_new_for_stack(self->result, self->node, MV_METRIC_LEAKED, NULL);
    self->frame = mv_selection_frame(place);
    self->id = mv_stack_id(place->stack) +
               (self->grower && !self->grower->shares ? self->grower->cause : 0);
}

static void add_leaks(GArray *list, MvResult *result, const MvProcessResult *process)
{
    for (guint i = 0; i < process->leaks.list->len; i++) {
        const MvLeak *leak = &g_array_index(process->leaks.list, MvLeak, i);
        MvSuspect row = { result, process, .leak = leak, .node = leak->node,
                          .value = leak->bytes + leak->held_bytes };
        if (leak->class == MT_LEAK_DIRECT)
            g_array_append_val(list, row);
    }
}

static void add_growers(GArray *list, MvResult *result, const MvProcessResult *process)
{
    const GArray *const lists[] = { process->growth.list, process->growth.counts };
    for (gsize i = 0; !process->growth.is_earlier_life && i < G_N_ELEMENTS(lists); i++) {
        for (guint j = 0; j < lists[i]->len; j++) {
            const MvGrower *grower = &g_array_index(lists[i], MvGrower, j);
            MvSuspect row = { result, process, .grower = grower, .node = grower->node,
                              .value = grower->bytes_per_hour };
            g_array_append_val(list, row);
        }
    }
}

static GArray *list_heaviest(MvResult *result, MvMetric metric)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(MvSuspect));
    for (guint i = 0; i < result->processes->len; i++) {
        (metric == MV_METRIC_LEAKED ? add_leaks : add_growers)(
            list, result, &g_array_index(result->processes, MvProcessResult, i));
    }
    g_array_sort(list, compare_suspects);
    g_array_set_size(list, MIN(list->len, MV_MAX_SUSPECTS));
    for (guint i = 0; i < list->len; i++)
        name_suspect(&g_array_index(list, MvSuspect, i));
    return list;
}

/* Stacks with the same names are paired in the order of their weight. */
static void add_baseline(GArray *list, MvResult *baseline, MvMetric metric)
{
    g_autoptr(GArray) earlier = list_heaviest(baseline, metric);
    guint own_count = list->len;
    for (guint i = 0; i < earlier->len; i++) {
        MvSuspect old = g_array_index(earlier, MvSuspect, i);
        MvSuspect *rows = (MvSuspect *)list->data;
        guint match = 0;
        while (match < own_count && (rows[match].id != old.id || rows[match].baseline_value))
            match++;
        old.baseline_value = old.value;
        old.value = 0;
        if (match < own_count)
            rows[match].baseline_value = old.baseline_value;
        else
            g_array_append_val(list, old);
    }
}

GArray *mv_list_suspects(MvResult *result, MvResult *baseline, MvMetric metric)
{
    g_autoptr(GArray) owners = list_heaviest(result, metric);
    if (baseline)
        add_baseline(owners, baseline, metric);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(MvSuspect));
    for (guint i = 0; i < owners->len; i++) {
        const MvSuspect *owner = &g_array_index(owners, MvSuspect, i);
        g_array_append_val(list, *owner);
        guint held_count = owner->leak && owner->value ? owner->leak->held_count : 0;
        for (guint j = 1; j <= MIN(held_count, MAX_HELD_ROWS); j++) {
            const MvLeak *leak = owner->leak + j;
            MvSuspect held = { result, owner->process, .leak = leak, .node = leak->node,
                               .value = leak->bytes };
            name_suspect(&held);
            g_array_append_val(list, held);
        }
    }
    return list;
}

static void describe_leak(const MvLeak *leak, GString *text)
{
    g_autofree char *own = mv_format_blocks(leak->bytes, leak->blocks);
    g_autofree char *held = mv_format_blocks(leak->held_bytes, leak->held_blocks);
    if (leak->class == MT_LEAK_INDIRECT)
        g_string_printf(text, _("%s, held only by leaked blocks"), own);
    else if (leak->held_count)
        g_string_printf(text, _("Leaked %s, holding another %s"), own, held);
    else
        g_string_printf(text, _("Leaked %s"), own);
    g_autofree char *preview = mv_describe_preview(leak->example);
    if (preview)
        g_string_append_printf(g_string_append_c(text, '\n'), _("One starts with “%s”"), preview);
}

static void describe_grower(const MvSuspect *self, GString *text)
{
    g_autofree char *rate = mv_describe_grower_rate(self->grower);
    g_autofree char *rises = mv_describe_rises(self->grower);
    g_string_printf(text, "%s (%s)\n%s", rate, mv_describe_grower_kind(self->grower, self->process),
                    rises);
    g_autoptr(GPtrArray) remarks =
        mv_list_grower_remarks(self->grower, self->process, self->result->frame_filter);
    for (guint i = 0; i < remarks->len; i++)
        g_string_append(g_string_append_c(text, '\n'), remarks->pdata[i]);
    g_autofree char *group = mv_describe_grower_group(self->grower, self->result->frame_filter);
    if (group)
        g_string_append(g_string_append_c(text, '\n'), group);
}

MvSelection *mv_suspect_select(const MvSuspect *self)
{
    GString *text = g_string_new(NULL);
    if (!self->value)
        g_string_assign(text, _("Only in the baseline"));
    else if (self->leak)
        describe_leak(self->leak, text);
    else
        describe_grower(self, text);
    return mv_selection_new_for_stack(self->result, self->node,
                                      self->leak ? MV_METRIC_LEAKED : MV_METRIC_GROWTH,
                                      g_string_free(text, FALSE));
}
