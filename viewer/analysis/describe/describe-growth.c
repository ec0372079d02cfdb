#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/frames/frame-names.h"
#include "viewer/base/text.h"

#include "viewer/analysis/findings/grower-parts.h"
#include "viewer/analysis/frames/own-frame.h"
#include <glib/gi18n.h>

static const char *const confidences[] = {
    [MV_CONFIDENCE_LOW] = N_("low confidence"),
    [MV_CONFIDENCE_MEDIUM] = N_("medium confidence"),
    [MV_CONFIDENCE_HIGH] = N_("high confidence"),
};

const char *mv_describe_confidence(MvConfidence confidence)
{
    return _(confidences[confidence]);
}

static const char *const cause_titles[MV_CAUSES] = {
    [MV_CAUSE_HEAP] = N_("heap blocks"),
    [MV_CAUSE_ALLOCATOR] = N_("the allocator’s overhead and free pages"),
    [MV_CAUSE_MAPPINGS] = N_("the program’s mappings"),
    [MV_CAUSE_THREAD_STACKS] = N_("thread stacks"),
    [MV_CAUSE_MAIN_STACK] = N_("the main stack"),
    [MV_CAUSE_SHARED] = N_("shared memory"),
    [MV_CAUSE_UNEXPLAINED] = N_("not explained"),
};

static const char *const kind_titles[MT_SITE_KINDS] = {
    [MT_SITE_MAPPING] = N_("mappings"),
    [MT_SITE_POOL] = N_("blocks of a pool"),
    [MT_SITE_SHARED] = N_("shared memory"),
    [MT_SITE_BREAK] = N_("brk and sbrk"),
    [MT_SITE_THREAD_STACK] = N_("thread stacks"),
    [MT_SITE_MAIN_STACK] = N_("the main stack"),
    [MT_SITE_THREAD] = N_("threads"),
    [MT_SITE_FILE] = N_("open files"),
    [MT_SITE_SOCKET] = N_("sockets"),
    [MT_SITE_PIPE] = N_("pipes"),
    [MT_SITE_DMA_BUF] = N_("dma-buf descriptors"),
    [MT_SITE_DEVICE] = N_("open devices"),
    [MT_SITE_MEMORY_FILE] = N_("memory files"),
    [MT_SITE_EVENT_SOURCE] = N_("event sources"),
    [MT_SITE_OTHER_DESCRIPTOR] = N_("descriptors"),
};

/* Runtimes that keep small objects in mappings of their own, by the start of a file's name. */
static const struct {
    const char *module;
    const char *setting;
} pools[] = {
    { "python", "PYTHONMALLOC=malloc" },
    { "libpython", "PYTHONMALLOC=malloc" },
    { "php", "USE_ZEND_ALLOC=0" },
    { "libphp", "USE_ZEND_ALLOC=0" },
};

const char *mv_describe_cause(MvCause cause)
{
    return _(cause_titles[cause]);
}

static gboolean has_any_leak(const MvGrower *grower, const MvLeaks *leaks)
{
    for (guint i = 0; i < leaks->list->len; i++) {
        const MvLeak *leak = &g_array_index(leaks->list, MvLeak, i);
        if (leak->node == grower->node && leak->class <= MT_LEAK_INDIRECT)
            return TRUE;
    }
    return FALSE;
}

/* To the balance, blocks that pass no hook look like the allocator's overhead. */
static gboolean is_past_hooks(const MvGrower *grower, const MvProcessResult *process)
{
    return grower->kind == MT_SITE_KINDS && grower->cause == MV_CAUSE_ALLOCATOR &&
           process->info.was_attached && process->info.has_unseen_blocks;
}

const char *mv_describe_grower_kind(const MvGrower *grower, const MvProcessResult *process)
{
    if (is_past_hooks(grower, process))
        return _("heap, past the hooks");
    if (grower->kind == MT_SITE_KINDS)
        return grower->cause == MV_CAUSE_ALLOCATOR ? _("allocator overhead")
                                                   : mv_describe_cause(grower->cause);
    const MtSiteKindInfo *kind = mt_site_kind(grower->kind);
    if (!kind->adds_to_heap)
        return kind_titles[grower->kind] ? _(kind_titles[grower->kind]) : kind->name;
    const MvLeaks *leaks = &process->leaks;
    if (has_any_leak(grower, leaks))
        return mv_find_leak_of_growth(leaks, grower, grower->shares) ? _("heap, leaked")
                                                                     : _("heap, mostly reachable");
    gboolean was_seen = kind->is_scanned && leaks->scan && !leaks->scan->is_lower_bound &&
                        leaks->scan->tick > grower->since_tick;
    return was_seen ? _("heap, still reachable") : _("heap");
}

static char *format_amount(const MvGrower *grower, guint64 amount)
{
    return mv_grower_unit(grower) == MT_UNIT_BYTES ? mv_format_bytes(amount)
                                                   : mv_format_count(amount);
}

char *mv_describe_grower_rate(const MvGrower *grower)
{
    g_autofree char *amount = format_amount(grower, grower->bytes_per_hour);
    return g_strdup_printf(_("%s/h"), amount);
}

char *mv_describe_rises(const MvGrower *grower)
{
    g_autofree char *since = mv_format_time(grower->since_tick, MT_TICKS_PER_SECOND);
    g_autofree char *held = format_amount(grower, grower->bytes);
    return g_strdup_printf(ngettext("Rose %u time since %s, to %s: %s",
                                    "Rose %u times since %s, to %s: %s", grower->rises),
                           grower->rises, since, held, mv_describe_confidence(grower->confidence));
}

/* The innermost frame of the stack that is not the runtime's, if it has one. */
static const MvFrame *find_first_caller(guint32 node, const MvFrameFilter *frame_filter)
{
    g_autoptr(GArray) stack = mv_frame_filter_stack(frame_filter, node);
    guint index = 0;
    while (index + 1 < stack->len &&
           mv_frame_is_runtime(g_array_index(stack, MvStackFrame, index).frame))
        index++;
    return g_array_index(stack, MvStackFrame, index).frame;
}

char *mv_describe_grower_group(const MvGrower *grower, const MvFrameFilter *frame_filter)
{
    if (grower->stack_count < 2)
        return NULL;
    g_autofree char *count = mv_format_count(grower->stack_count);
    const MvFrame *outer = mv_find_own_frame(frame_filter, grower->outer_node);
    if (!*outer->module)
        return g_strdup_printf(_("%s stacks grow together. This is the heaviest:"), count);
    g_autofree char *caller = mv_shorten_function(outer->name);
    if (grower->inner_frames)
        return g_strdup_printf(_("%s stacks lead to this line, under %s. This is the heaviest:"),
                               count, caller);
    return g_strdup_printf(_("%s stacks on several lines, under %s. This is the heaviest:"), count,
                           caller);
}

static char *describe_pool(const MvGrower *grower, const MvFrameFilter *frame_filter)
{
    const char *module = find_first_caller(grower->node, frame_filter)->module;
    for (gsize i = 0; i < G_N_ELEMENTS(pools); i++) {
        if (g_str_has_prefix(module, pools[i].module))
            return g_strdup_printf(_("A pool in these mappings hides the blocks. Run the program "
                                     "with %s to see them."),
                                   pools[i].setting);
    }
    if (!grower->address_space_per_hour)
        return g_strdup(_("This was mapped earlier, and is filling up. If it is a pool, it hides "
                          "the blocks in it."));
    return g_strdup(_("If these mappings are an allocator’s pool, it hides the blocks in them."));
}

static const char *describe_open_cause(MvCause cause)
{
    switch (cause) {
    case MV_CAUSE_HEAP:
        return _("The heap grows, but no stack or group of stacks stands out.");
    case MV_CAUSE_ALLOCATOR:
        return _("The allocator takes more than the live blocks need: the heap is fragmenting, or "
                 "an allocator that memtrace cannot see shares its pages.");
    case MV_CAUSE_UNEXPLAINED:
        return _("No call that memtrace sees accounts for this. It may be a pool or an allocator "
                 "with system calls of its own, a large variable that is filling up, or pages that "
                 "were shared with a parent.");
    default:
        return _("No stack stands out.");
    }
}

/* What it costs, if that is much more or much less than it seems. */
static char *describe_cost(const MvGrower *grower, const MvGrowth *growth)
{
    if (grower->kind == MT_SITE_THREAD_STACK &&
        grower->address_space_per_hour > grower->bytes_per_hour) {
        g_autofree char *rate = mv_metric_format(MV_METRIC_GROWTH, grower->address_space_per_hour);
        return g_strdup_printf(_("They also take %s of address space."), rate);
    }
    if (grower->cause != MV_CAUSE_HEAP || grower->charged_per_hour / 2 < grower->bytes_per_hour ||
        growth->balance.state == MV_CHARGE_FLAT)
        return NULL;
    g_autofree char *rate = mv_metric_format(MV_METRIC_GROWTH, grower->charged_per_hour);
    return g_strdup_printf(
        _("The blocks are tiny: with the allocator’s overhead they cost about %s."), rate);
}

static void add_remark(GPtrArray *remarks, char *remark)
{
    if (remark)
        g_ptr_array_add(remarks, remark);
}

GPtrArray *mv_list_grower_remarks(const MvGrower *grower, const MvProcessResult *process,
                                  const MvFrameFilter *frame_filter)
{
    GPtrArray *remarks = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *gain = format_amount(grower, grower->gained_bytes);
    if (grower->is_idle)
        add_remark(remarks, g_strdup_printf(
                                _("It grew by %s under load, and the process is idle now."), gain));
    if (is_past_hooks(grower, process)) {
        add_remark(remarks,
                   g_strdup(_("These blocks have no stacks, perhaps because the program calls an "
                              "address of malloc that it saved before attaching.")));
        return remarks;
    }
    if (!grower->shares) {
        add_remark(remarks, g_strdup(grower->kind == MT_SITE_KINDS
                                         ? describe_open_cause(grower->cause)
                                         : _("The kernel counts these, but memtrace did not see "
                                             "the calls that made them.")));
        return remarks;
    }
    add_remark(remarks, describe_cost(grower, &process->growth));
    if (grower->kind == MT_SITE_THREAD && process->growth.are_threads_unjoined)
        add_remark(remarks,
                   g_strdup(_("These threads have ended, but were neither joined nor detached.")));
    if (grower->kind == MT_SITE_MAIN_STACK)
        add_remark(remarks, g_strdup(_("This is the deepest call that was seen.")));
    if (grower->cause == MV_CAUSE_MAPPINGS)
        add_remark(remarks, describe_pool(grower, frame_filter));
    return remarks;
}

typedef struct {
    gboolean has_counts;
    gboolean has_stackless;
    gboolean has_unmeasured;
    guint64 hidden_per_hour; /* What the kernel sees grow although nothing is listed. */
    guint64 rise_bytes;
} Survey;

static Survey survey(const MvResult *result)
{
    Survey found = { 0 };
    for (guint i = 0; i < result->processes->len; i++) {
        const MvGrowth *growth = &g_array_index(result->processes, MvProcessResult, i).growth;
        found.has_counts |= growth->counts->len > 0;
        found.has_unmeasured |= growth->is_known && growth->balance.state == MV_CHARGE_UNMEASURED;
        found.hidden_per_hour +=
            growth->list->len || growth->is_earlier_life ? 0 : growth->charged_per_hour;
        found.rise_bytes += growth->balance.rise_bytes;
        for (guint j = 0; !growth->is_earlier_life && j < growth->list->len; j++)
            found.has_stackless |= !g_array_index(growth->list, MvGrower, j).shares;
    }
    return found;
}

gboolean mv_result_is_flat(const MvResult *result)
{
    Survey found = survey(result);
    return result->knows_growth && !result->figures.metrics[MV_METRIC_GROWTH] &&
           !found.has_counts && !found.has_unmeasured && !found.hidden_per_hour &&
           !found.rise_bytes;
}

char *mv_describe_growth_total(const MvResult *result)
{
    guint64 total = result->figures.metrics[MV_METRIC_GROWTH];
    g_autofree char *rate = mv_metric_format(MV_METRIC_GROWTH, total);
    Survey found = survey(result);
    if (total)
        return g_strdup_printf(found.has_stackless ? _("%s, with the part that no stack explains")
                                                   : _("%s, over the stacks that keep growing"),
                               rate);
    if (found.hidden_per_hour) {
        g_autofree char *hidden = mv_metric_format(MV_METRIC_GROWTH, found.hidden_per_hour);
        return g_strdup_printf(_("%s in all, but none of it in the stacks that are shown"), hidden);
    }
    if (found.rise_bytes) {
        g_autofree char *rise = mv_format_bytes(found.rise_bytes);
        return g_strdup_printf(
            _("no steady rate, but memory rose by %s; record for longer to tell"), rise);
    }
    if (found.has_counts)
        return g_strdup(_("descriptors or threads keep growing, though no bytes are seen to"));
    return g_strdup_printf(
        found.has_unmeasured
            ? _("%s, since no stack keeps growing; the process’s whole memory was not measured")
            : _("%s, since no stack keeps growing and the memory that the kernel charges is level"),
        rate);
}

char *mv_describe_balance(const MvProcessResult *process)
{
    const MvBalance *balance = &process->growth.balance;
    g_autofree char *name = mv_describe_process(&process->info);
    g_autofree char *rate = mv_metric_format(MV_METRIC_GROWTH, balance->trend.bytes_per_hour);
    return g_strdup_printf(balance->is_estimate
                               ? _("The kernel charges %s another %s, which is estimated to be:")
                               : _("The kernel charges %s another %s, which is:"),
                           name, rate);
}
