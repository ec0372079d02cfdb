#include "viewer/analysis/describe/finding-text.h"

#include "viewer/analysis/describe/describe-old-blocks.h"
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/describe/result-text.h"
#include "viewer/analysis/frames/frame-display.h"
#include "viewer/analysis/frames/own-frame.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

enum { ESSENTIAL_PATHS = 2, MAX_PATHS = 4, MAX_NAMED = 3 };

#define NOTABLE_SHARE 0.05

typedef struct {
    const MvFinding *finding;
    const MvResult *result;
    GArray *details;
} Author;

static void G_GNUC_PRINTF(2, 3) add_clause(GString *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(g_string_append(text, text->len ? "; " : ""), format, arguments);
    va_end(arguments);
}

static void add_leak_clause(GString *text, const MvFinding *finding)
{
    const MvOldGroups *old = finding->lead->old;
    /* The subject has the figures already. */
    if (old && !old->match && old->groups->len == 1 && old->bytes == finding->leaked_bytes &&
        finding->kind == MV_FINDING_LEAK) {
        add_clause(text, "%s", _("leaked"));
        return;
    }
    g_autofree char *blocks = mv_format_blocks(finding->leaked_bytes, finding->leaked_blocks);
    g_autofree char *amount =
        g_strdup_printf(finding->is_lower_bound ? _("at least %s") : "%s", blocks);
    add_clause(text, finding->kind == MV_FINDING_CYCLE ? _("leaked %s, in cycles") : _("leaked %s"),
               amount);
}

static void add_count_clause(GString *text, const MvFinding *finding, MtUnit unit)
{
    g_autofree char *rate = mv_format_count(finding->per_hour[unit]);
    g_autofree char *held = mv_format_count(finding->held[unit]);
    if (finding->per_hour[unit])
        add_clause(text,
                   unit == MT_UNIT_THREADS ? _("its threads grow by %s/h, to %s")
                                           : _("its descriptors grow by %s/h, to %s"),
                   rate, held);
}

static const MvPart *find_growing_bytes(const MvFinding *finding)
{
    for (guint i = 0; i < finding->parts->len; i++) {
        const MvPart *part = &g_array_index(finding->parts, MvPart, i);
        if (part->grower && (part->device || mv_grower_unit(part->grower) == MT_UNIT_BYTES))
            return part;
    }
    return NULL;
}

static void add_growth_clause(GString *text, const MvFinding *finding, const MvPart *part,
                              const MvResult *result)
{
    guint64 per_hour = finding->per_hour[MT_UNIT_BYTES];
    g_autofree char *rate = part->device ? mv_metric_format(MV_METRIC_GROWTH, per_hour)
                                         : mv_result_format(result, MV_METRIC_GROWTH, per_hour);
    g_autofree char *since = mv_format_time(part->grower->since_tick, MT_TICKS_PER_SECOND);
    g_autofree char *held = mv_format_bytes(finding->held[MT_UNIT_BYTES]);
    add_clause(text, _("grows by %s since %s, to %s"), rate, since, held);
    if (!part->device && finding->kind != MV_FINDING_LEAK && finding->kind != MV_FINDING_CYCLE)
        g_string_append_printf(text, " (%s)", mv_describe_grower_kind(part->grower, part->process));
}

static const char *describe_certainty(const MvFinding *finding)
{
    if (finding->kind == MV_FINDING_LEAK || finding->kind == MV_FINDING_CYCLE)
        return finding->lead->process->leaks.scan->threads_ran
                   ? _("likely, though threads ran during the scan")
                   : _("found by a scan");
    if (finding->kind == MV_FINDING_FRAGMENTATION)
        return _("measured by a scan");
    return finding->trend ? mv_describe_confidence(finding->trend->confidence)
                          : _("not known to grow");
}

/* For a finding that has no stack, and is named after its heaviest group. */
static char *write_old_verdict(const MvFinding *finding)
{
    const MvPart *lead = finding->lead;
    GString *text = g_string_new(NULL);
    const guint64 heap_bytes =
        MAX(lead->process->figures.metrics[MV_METRIC_LIVE], finding->old_bytes);
    g_autofree char *holding = mv_describe_holding(lead);
    g_autofree char *bytes = mv_format_bytes(finding->old_bytes);
    g_autofree char *share = mv_format_share((double)finding->old_bytes / (double)heap_bytes);
    add_clause(text, "%s", holding);
    if (lead->old->groups->len > 1)
        add_clause(text, _("%s with what belongs to them, or %s of the heap"), bytes, share);
    else
        add_clause(text, _("%s of the heap"), share);
    if (lead->process->info.was_attached)
        add_clause(text, "%s", _("from before attaching"));
    return g_string_free(text, FALSE);
}

static char *write_verdict(const MvFinding *finding, const MvResult *result)
{
    if (finding->kind == MV_FINDING_HELD && finding->lead->old && !finding->lead->old->match)
        return write_old_verdict(finding);
    if (finding->kind == MV_FINDING_UNSEEN) {
        g_autofree char *bytes = mv_format_bytes(finding->used_bytes);
        return g_strdup_printf(_("has %s of anonymous memory outside libc’s heap, which could not "
                                 "be looked into: another allocator’s, or its own mappings"),
                               bytes);
    }
    g_autofree char *old = mv_format_bytes(finding->old_bytes);
    GString *text = g_string_new(NULL);
    g_autofree char *waste = mv_format_bytes(finding->wasted_bytes);
    g_autofree char *used = mv_result_format(result, MV_METRIC_LIVE, finding->used_bytes);
    const MvPart *growing = find_growing_bytes(finding);
    if (finding->kind == MV_FINDING_FRAGMENTATION)
        add_clause(text, _("fragmentation keeps %s resident that no block uses"), waste);
    add_count_clause(text, finding, MT_UNIT_THREADS);
    add_count_clause(text, finding, MT_UNIT_DESCRIPTORS);
    if (finding->leaked_blocks)
        add_leak_clause(text, finding);
    if (growing)
        add_growth_clause(text, finding, growing, result);
    if (finding->used_bytes)
        add_clause(text, _("holds %s"), used);
    if (finding->kind == MV_FINDING_HELD)
        add_clause(text, _("matches %s from before attaching"), old);
    else
        add_clause(text, "%s", describe_certainty(finding));
    if (finding->old_bytes && finding->kind != MV_FINDING_HELD)
        add_clause(text, _("matches %s more from before attaching"), old);
    return g_string_free(text, FALSE);
}

/* Takes `text`. */
static void add_detail(const Author *self, gboolean is_essential, char *text)
{
    g_array_append_vals(self->details, &(MvFindingDetail){ text, is_essential }, 1);
}

static void add_holders(const Author *self, const MvWhy *why)
{
    for (guint i = 0; i < MIN(why->paths->len, MAX_PATHS); i++) {
        const MvHolderPath *path = &g_array_index(why->paths, MvHolderPath, i);
        g_autofree char *bytes = mv_format_bytes(path->bytes);
        g_autofree char *share = mv_format_share(path->share);
        if (i && path->share < NOTABLE_SHARE)
            break;
        add_detail(self, i<ESSENTIAL_PATHS, why->paths->len> 1
                             ? g_strdup_printf(_("Held by %s → %s (%s)"), path->text, bytes, share)
                             : g_strdup_printf(_("Held by %s → %s"), path->text, bytes));
    }
    if (why->caveat)
        add_detail(self, TRUE, g_strdup(why->caveat));
}

static void add_referrers(const Author *self, const MvWhy *why)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; why->is_shared && i < MIN(why->referrers->len, MAX_NAMED); i++)
        add_clause(text, "%s", g_array_index(why->referrers, MvReferrer, i).text);
    if (text->len)
        add_detail(self, FALSE, g_strdup_printf(_("Some are shared: %s"), text->str));
}

/* "parse (parser.c:12)" */
static char *describe_frame(const MvFrame *frame)
{
    g_autofree char *name = mv_brief_function(frame->name);
    g_autofree char *file = frame->file && frame->line ? g_path_get_basename(frame->file) : NULL;
    return file ? g_strdup_printf("%s (%s:%u)", name, file, frame->line) : g_steal_pointer(&name);
}

static void add_pins(const Author *self)
{
    g_autoptr(GArray) pins = mv_holders_list_pins(&self->finding->lead->process->holders);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autofree const MvFrame **frames = g_new(const MvFrame *, pins->len + 1);
    for (guint i = 0; i < pins->len; i++)
        frames[i] =
            mv_find_own_frame(self->result->frame_filter, g_array_index(pins, MvPin, i).node);
    for (guint i = 0; i < pins->len && g_hash_table_size(seen) < MAX_NAMED; i++) {
        MvPin sum = { 0 };
        for (guint j = i; j < pins->len && !g_hash_table_contains(seen, frames[i]); j++) {
            const MvPin *pin = &g_array_index(pins, MvPin, j);
            sum.pinned_bytes += frames[j] == frames[i] ? pin->pinned_bytes : 0;
            sum.blocks += frames[j] == frames[i] ? pin->blocks : 0;
        }
        if (i && (double)sum.pinned_bytes < NOTABLE_SHARE * (double)self->finding->wasted_bytes)
            continue;
        g_autofree char *count = mv_format_count(sum.blocks);
        g_autofree char *place = describe_frame(frames[i]);
        g_autofree char *bytes = mv_format_bytes(sum.pinned_bytes);
        g_hash_table_add(seen, (gpointer)frames[i]);
        add_detail(self, !i,
                   g_strdup_printf(
                       ngettext("%s block from %s pins %s", "%s blocks from %s pin %s", sum.blocks),
                       count, place, bytes));
    }
    const char *advice = mv_describe_rss_advice(self->finding->lead->process->residency);
    if (advice && !pins->len)
        add_detail(self, TRUE, g_strdup(advice));
}

static void add_remarks(const Author *self)
{
    const MvFinding *finding = self->finding;
    const MvDeviceGrower *device = finding->lead->device;
    if (device && device->kind == MT_SERIES_PROCESS && !device->serial)
        add_detail(self, TRUE, g_strdup(mv_describe_how_to_trace()));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; !device && i < finding->parts->len; i++) {
        const MvPart *part = &g_array_index(finding->parts, MvPart, i);
        if (!part->grower || !g_hash_table_add(seen, GINT_TO_POINTER(part->grower->kind)))
            continue;
        /* The heaviest part speaks for the whole finding. */
        MvGrower whole = *part->grower;
        if (whole.kind != finding->trend->kind)
            whole.is_idle = FALSE;
        else if (whole.kind == MT_SITE_HEAP)
            mv_grower_scale(&whole, (double)finding->per_hour[MT_UNIT_BYTES] /
                                        (double)MAX(whole.bytes_per_hour, 1));
        g_autoptr(GPtrArray) remarks =
            mv_list_grower_remarks(&whole, part->process, self->result->frame_filter);
        for (guint j = 0; j < remarks->len; j++)
            add_detail(self, !j && (whole.is_idle || !finding->lead->frame),
                       g_strdup(remarks->pdata[j]));
    }
}

/* What the frame called, if that was more than malloc(), and the next callers that are the user's.
 */
static void add_calls(const Author *self)
{
    const MvPart *lead = self->finding->lead;
    g_autoptr(GArray) stack = mv_frame_filter_stack(self->result->frame_filter, lead->node);
    const MvStackFrame *frames = (const MvStackFrame *)stack->data;
    g_autoptr(GString) callers = g_string_new(NULL);
    guint count = 0;
    for (guint i = lead->frame_index + 1; i < stack->len && count < MAX_NAMED; i++) {
        if (!mv_is_own_frame(stack, i) || frames[i].frame->name == frames[i - 1].frame->name)
            continue;
        g_autofree char *caller = describe_frame(frames[i].frame);
        g_string_append_printf(callers, "%s%s%s%s", count++ ? " ← " : "", caller,
                               frames[i].is_guessed ? " " : "",
                               frames[i].is_guessed ? _("[guessed]") : "");
    }
    if (frames[lead->frame_index].is_guessed)
        add_detail(self, TRUE,
                   g_strdup(_("This frame was guessed, so the function may be wrong.")));
    g_autofree char *callee =
        lead->frame_index ? mv_brief_function(frames[lead->frame_index - 1].frame->name) : NULL;
    if (callee && count)
        add_detail(self, FALSE,
                   g_strdup_printf(_("Calls %s; called from %s"), callee, callers->str));
    else if (callee || count)
        add_detail(self, FALSE,
                   callee ? g_strdup_printf(_("Calls %s"), callee)
                          : g_strdup_printf(_("Called from %s"), callers->str));
}

/* Leaves out the function, if it is that of `lead`. */
static char *describe_place(const MvFrame *frame, const MvFrame *lead)
{
    return frame->name == lead->name && frame->file == lead->file && frame->line
               ? g_strdup_printf(_("line %u"), frame->line)
               : describe_frame(frame);
}

static void add_other_places(const Author *self)
{
    const MvFinding *finding = self->finding;
    const MvPart *lead = finding->lead;
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(places, describe_place(lead->frame, lead->frame));
    for (guint i = 0; i < finding->parts->len && places->len <= MAX_NAMED + 1; i++) {
        const MvPart *part = &g_array_index(finding->parts, MvPart, i);
        char *place =
            part->frame && !part->is_tail_call ? describe_place(part->frame, lead->frame) : NULL;
        if (place && !g_ptr_array_find_with_equal_func(places, place, g_str_equal, NULL))
            g_ptr_array_add(places, place);
        else
            g_free(place);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 1; i < places->len; i++)
        g_string_append_printf(text, "%s%s", i > 1 ? ", " : "",
                               i <= MAX_NAMED ? (const char *)places->pdata[i] : "…");
    if (text->len)
        add_detail(self, FALSE, g_strdup_printf(_("Also from %s"), text->str));
}

/* For a group that is named after the caller under which it fans out. */
static void add_heaviest_stack(const Author *self)
{
    const MvGrower *grower = self->finding->lead->grower;
    if (!grower || self->finding->lead->node != grower->outer_node ||
        grower->outer_node == grower->node)
        return;
    g_autofree char *count = mv_format_count(grower->stack_count);
    g_autofree char *place =
        describe_frame(mv_find_own_frame(self->result->frame_filter, grower->node));
    add_detail(
        self, TRUE,
        g_strdup_printf(_("%s stacks grow together; the heaviest is from %s"), count, place));
}

static void add_old_blocks(const Author *self)
{
    const GArray *parts = self->finding->parts;
    for (guint i = 0, count = 0; i < parts->len && count < MAX_NAMED; i++) {
        const MvPart *part = &g_array_index(parts, MvPart, i);
        if (!part->old || !part->old->groups->len || (count && !part->old->match))
            continue;
        char *others = mv_describe_other_groups(self->result, part->old);
        if (part->old->match)
            add_detail(self, !count, mv_describe_match(self->result, part));
        if (others)
            add_detail(self, !count, others);
        count++;
    }
}

static void add_details(const Author *self)
{
    const MvFinding *finding = self->finding;
    g_autoptr(MvWhy) why = mv_finding_explain(finding);
    g_autoptr(MvCycle) cycle = mv_finding_find_cycle(finding);
    if (finding->kind == MV_FINDING_FRAGMENTATION)
        add_pins(self);
    add_old_blocks(self);
    if (cycle)
        add_detail(self, TRUE, g_strdup_printf(_("The cycle: %s"), cycle->text));
    if (why)
        add_holders(self, why);
    add_remarks(self);
    if (finding->lead->frame && !finding->lead->frame->is_group) {
        add_heaviest_stack(self);
        add_calls(self);
        add_other_places(self);
    }
    if (why)
        add_referrers(self, why);
    g_autofree char *preview = finding->lead->leak
                                   ? mv_describe_preview(finding->lead->leak->example)
                                   : g_strdup(why ? why->preview : NULL);
    if (preview)
        add_detail(self, TRUE, g_strdup_printf("%s \"%s\"", _("One starts with"), preview));
}

static char *describe_processes(const MvFinding *finding)
{
    const MvProcessInfo *info = &finding->lead->process->info;
    if (finding->process_count <= MAX(info->folded, 1))
        return mv_describe_process(info);
    g_autofree char *name = mv_make_printable(*info->name ? info->name : info->executable);
    return g_strdup_printf(ngettext("%s (%u process)", "%s (%u processes)", finding->process_count),
                           name, finding->process_count);
}

char *mv_describe_finding_subject(const MvFinding *finding)
{
    const MvPart *lead = finding->lead;
    return lead->frame    ? mv_brief_function(lead->frame->name)
           : lead->device ? mv_describe_device_grower(lead->device)
                          : describe_processes(finding);
}

static void clear_detail(gpointer data)
{
    g_free(((MvFindingDetail *)data)->text);
}

MvFindingText *mv_describe_finding(const MvFinding *finding, const MvResult *result)
{
    MvFindingText *self = g_new(MvFindingText, 1);
    const MvOldGroups *old = finding->lead->old;
    *self = (MvFindingText){
        .subject = old && !old->match && old->groups->len
                       ? mv_describe_group(result, &g_array_index(old->groups, MvHeldStack, 0))
                       : mv_describe_finding_subject(finding),
        .process = finding->lead->frame ? describe_processes(finding) : NULL,
        .verdict = write_verdict(finding, result),
        .details = g_array_new(FALSE, FALSE, sizeof(MvFindingDetail)),
    };
    g_array_set_clear_func(self->details, clear_detail);
    add_details(&(Author){ finding, result, self->details });
    return self;
}

void mv_finding_text_free(MvFindingText *self)
{
    g_free(self->subject);
    g_free(self->process);
    g_free(self->verdict);
    g_array_unref(self->details);
    g_free(self);
}

gboolean mv_finding_needs_process(const GPtrArray *findings, guint index, const MvResult *result)
{
    const MvFinding *finding = findings->pdata[index];
    const MvFinding *before = index ? findings->pdata[index - 1] : NULL;
    if (!finding->lead->frame || (result->processes->len == 1 && finding->process_count == 1))
        return FALSE;
    return !before || before->lead->process != finding->lead->process ||
           before->process_count != finding->process_count;
}
