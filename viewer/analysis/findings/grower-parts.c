#include "viewer/analysis/findings/grower-parts.h"

#include "viewer/analysis/frames/own-frame.h"
#include "viewer/base/order.h"

enum { MAX_NAMED_STACKS = 2000, MAX_SPLIT_PARTS = 8 };

#define LEAST_PART_SHARE 0.1

static int compare_nodes(gconstpointer a, gconstpointer b)
{
    return mv_ascending(((const MvShare *)a)->node, ((const MvShare *)b)->node);
}

gboolean mv_shares_have_node(const GArray *shares, guint32 node)
{
    return bsearch(&(MvShare){ .node = node }, shares->data, shares->len, sizeof(MvShare),
                   compare_nodes) != NULL;
}

const MvLeak *mv_find_leak_of_growth(const MvLeaks *leaks, const MvGrower *grower,
                                     const GArray *shares)
{
    const MvLeak *owner = NULL, *best = NULL;
    double leaked = 0, share = 0;
    for (guint i = 0; i < leaks->list->len; i++) {
        const MvLeak *leak = &g_array_index(leaks->list, MvLeak, i);
        owner = leak->class == MT_LEAK_DIRECT ? leak : owner;
        if (leak->class == MT_LEAK_INTERIOR || !mv_shares_have_node(shares, leak->node))
            continue;
        best = (double)leak->bytes > leaked ? owner : best;
        leaked += (double)leak->bytes;
    }
    if (!best)
        return NULL;
    for (guint i = 0; i < shares->len; i++)
        share += g_array_index(shares, MvShare, i).share;
    double elapsed = ((double)leaks->scan->tick - (double)grower->since_tick) /
                     (double)MAX(grower->until_tick - grower->since_tick, 1);
    return 2 * leaked >= (double)grower->gained_bytes * share * MIN(elapsed, 1) ? best : NULL;
}

/* The index in the stack of the outermost frame that most of a group shares, or -1. */
static int find_last_common_index(const MvResult *result, const MvGrower *grower,
                                  const GArray *stack)
{
    guint32 last = grower->node;
    for (guint depth = 1; depth < grower->inner_frames; depth++)
        last = mv_nodes_get(result->capture->nodes, last)->parent;
    int index = -1;
    while (grower->inner_frames && index + 1 < (int)stack->len &&
           g_array_index(stack, MvStackFrame, index + 1).node >= last)
        index++;
    return index;
}

/* A buffer that is resized from several places looks like many blocks from a wrapper. */
static gboolean is_one_buffer(const MvResult *result, const MvPart *part)
{
    const MvProcess *process = mv_capture_get_process(result->capture, part->process->info.serial);
    guint64 blocks = 0;
    for (guint i = 0; i < part->shares->len; i++) {
        guint32 site = g_array_index(part->shares, MvShare, i).site;
        if (site != MV_NO_SITE)
            blocks +=
                mv_whole_count(process->ledger.accounts[site].counters[MV_COUNTER_LIVE_BLOCKS]);
    }
    return blocks < part->grower->stack_count;
}

/* Returns FALSE unless the group has a frame of the user's in common. */
static gboolean place_in_common_frames(MvPart *part, const MvResult *result)
{
    g_autoptr(GArray) stack = mv_frame_filter_stack(result->frame_filter, part->node);
    int last = find_last_common_index(result, part->grower, stack);
    if ((int)part->frame_index <= last)
        return TRUE;
    if (last < 0 || mv_frame_is_foreign(g_array_index(stack, MvStackFrame, last).frame) ||
        !is_one_buffer(result, part))
        return FALSE;
    part->frame_index = last;
    part->frame = g_array_index(stack, MvStackFrame, last).frame;
    part->frame_node = g_array_index(stack, MvStackFrame, last).node;
    part->function = part->frame->name;
    return TRUE;
}

static int compare_shares(gconstpointer a, gconstpointer b)
{
    double left = ((const MvPart *)a)->share, right = ((const MvPart *)b)->share;
    return (left < right) - (left > right);
}

/* One part for each function, the heaviest first. It stops once there are too many. */
static GArray *split_by_function(const MvPart *whole, const MvFrameFilter *frame_filter)
{
    GArray *split = mv_parts_new();
    double heaviest[MAX_SPLIT_PARTS + 1] = { 0 };
    for (guint i = 0; i < whole->shares->len && split->len <= MAX_SPLIT_PARTS; i++) {
        const MvShare *share = &g_array_index(whole->shares, MvShare, i);
        MvPart own = *whole;
        mv_part_place(&own, frame_filter, share->node);
        guint index = 0;
        while (index < split->len && g_array_index(split, MvPart, index).function != own.function)
            index++;
        if (index == split->len) {
            own.shares = g_array_new(FALSE, FALSE, sizeof(MvShare));
            own.share = 0;
            g_array_append_val(split, own);
        }
        MvPart *part = &g_array_index(split, MvPart, index);
        if (share->share > heaviest[index]) {
            heaviest[index] = share->share;
            mv_part_place(part, frame_filter, share->node);
        }
        part->share += share->share;
        g_array_append_vals(part->shares, share, 1);
    }
    g_array_sort(split, compare_shares);
    return split;
}

/* Shares are partly estimates, so a thin one is no finding of its own. */
static void fold_thin_parts(GArray *split)
{
    MvPart *all = (MvPart *)split->data;
    for (guint i = split->len; --i && all[i].share < LEAST_PART_SHARE;) {
        all->share += all[i].share;
        g_array_append_vals(all->shares, all[i].shares->data, all[i].shares->len);
        g_array_remove_index(split, i);
    }
    g_array_sort(all->shares, compare_nodes);
}

static void add_part(GArray *parts, MvPart part)
{
    const MvGrower *grower = part.grower;
    part.size_bytes = mv_round_rate(part.share * (double)grower->gained_bytes);
    part.shares = part.shares ? g_array_ref(part.shares) : NULL;
    g_array_append_val(parts, part);
}

/* Returns FALSE if the group fans out under one caller, as the work of a recursive parser does. */
static gboolean add_split_parts(GArray *parts, const MvPart *whole,
                                const MvFrameFilter *frame_filter)
{
    const MvGrower *grower = whole->grower;
    if (grower->stack_count > MAX_NAMED_STACKS)
        return FALSE;
    g_autoptr(GArray) split = split_by_function(whole, frame_filter);
    if (split->len > MAX_SPLIT_PARTS ||
        (split->len > 1 && !grower->inner_frames && grower->stack_count > MAX_SPLIT_PARTS))
        return FALSE;
    fold_thin_parts(split);
    for (guint i = 0; i < split->len; i++)
        add_part(parts, g_array_index(split, MvPart, i));
    return TRUE;
}

void mv_add_grower_parts(GArray *parts, const MvResult *result, const MvProcessResult *process,
                         const MvGrower *grower)
{
    MvPart whole = { .kind = MV_FINDING_GROWTH,
                     .process = process,
                     .function = "",
                     .grower = grower,
                     .shares = grower->shares,
                     .share = 1 };
    if (grower->shares)
        mv_part_place(&whole, result->frame_filter, grower->node);
    if (grower->shares && grower->stack_count > 1 && !place_in_common_frames(&whole, result)) {
        if (add_split_parts(parts, &whole, result->frame_filter))
            return;
        if (!mv_frame_is_foreign(mv_find_own_frame(result->frame_filter, grower->outer_node)))
            mv_part_place(&whole, result->frame_filter, grower->outer_node);
    }
    add_part(parts, whole);
}
