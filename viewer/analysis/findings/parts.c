#include "viewer/analysis/findings/parts.h"

#include "viewer/analysis/findings/grower-parts.h"
#include "viewer/analysis/findings/old-blocks.h"
#include "viewer/analysis/frames/own-frame.h"
#include "viewer/base/order.h"

enum {
    HANDLE_BYTES = 1024, /* About what the kernel keeps for a descriptor. It only ranks them. */
    LEAST_WASTE_BYTES = 1 << 20,
    ENDING_TICKS = 2 * MT_TICKS_PER_SECOND,
    NOTABLE_RAM_SHARE = 50,
    NOTABLE_HEAP_SHARE = 10,
};

static const char leak_family[] = "leak";
static const char *const cause_families[MV_CAUSES] = {
    [MV_CAUSE_HEAP] = "heap",
    [MV_CAUSE_ALLOCATOR] = "waste",
    [MV_CAUSE_MAPPINGS] = "mapping",
    [MV_CAUSE_THREAD_STACKS] = "thread",
    [MV_CAUSE_MAIN_STACK] = "stack",
    [MV_CAUSE_SHARED] = "shared",
    [MV_CAUSE_UNEXPLAINED] = "unexplained",
};

void mv_old_groups_free(MvOldGroups *self)
{
    g_array_unref(self->groups);
    g_clear_pointer(&self->rows, g_array_unref);
    g_free(self);
}

static void clear_part(gpointer data)
{
    g_clear_pointer(&((MvPart *)data)->old, mv_old_groups_free);
    g_clear_pointer(&((MvPart *)data)->shares, g_array_unref);
}

GArray *mv_parts_new(void)
{
    GArray *parts = g_array_sized_new(FALSE, FALSE, sizeof(MvPart), 1);
    g_array_set_clear_func(parts, clear_part);
    return parts;
}

void mv_part_place(MvPart *self, const MvFrameFilter *frame_filter, guint32 node)
{
    g_autoptr(GArray) stack = mv_frame_filter_stack(frame_filter, node);
    self->node = node;
    self->frame_index = mv_find_own_index(frame_filter, stack);
    self->frame = g_array_index(stack, MvStackFrame, self->frame_index).frame;
    self->frame_node = g_array_index(stack, MvStackFrame, self->frame_index).node;
    self->function = self->frame->name;
}

static void add_leaks(GArray *parts, const MvResult *result, const MvProcessResult *process)
{
    for (guint i = 0; i < process->leaks.list->len; i++) {
        const MvLeak *leak = &g_array_index(process->leaks.list, MvLeak, i);
        if (leak->class != MT_LEAK_DIRECT)
            continue;
        MvPart part = { .kind = MV_FINDING_LEAK,
                        .process = process,
                        .family = leak_family,
                        .size_bytes = leak->bytes + leak->held_bytes,
                        .leak = leak };
        mv_part_place(&part, result->frame_filter, leak->node);
        g_array_append_val(parts, part);
    }
}

static void classify_growth(MvPart *part, const MvFrameFilter *frame_filter)
{
    const MvGrower *grower = part->grower;
    MtUnit unit = mv_grower_unit(grower);
    if (unit != MT_UNIT_BYTES) {
        part->kind = unit == MT_UNIT_THREADS ? MV_FINDING_THREADS : MV_FINDING_DESCRIPTORS;
        part->family =
            unit == MT_UNIT_THREADS ? cause_families[MV_CAUSE_THREAD_STACKS] : "descriptor";
        part->size_bytes = mv_round_rate((double)part->size_bytes * HANDLE_BYTES);
    } else {
        part->family = grower->cause < MV_CAUSES ? cause_families[grower->cause] : "pool";
    }
    const MvLeak *leak = grower->kind == MT_SITE_HEAP && part->shares
                             ? mv_find_leak_of_growth(&part->process->leaks, grower, part->shares)
                             : NULL;
    part->is_leaked = leak != NULL;
    if (leak) {
        part->family = leak_family;
        part->function = mv_find_own_frame(frame_filter, leak->node)->name;
    }
}

static void add_growers(GArray *parts, const MvResult *result, const MvProcessResult *process)
{
    const GArray *const lists[] = { process->growth.list, process->growth.counts };
    guint first = parts->len;
    for (gsize i = 0; !process->growth.is_earlier_life && i < G_N_ELEMENTS(lists); i++) {
        for (guint j = 0; j < lists[i]->len; j++)
            mv_add_grower_parts(parts, result, process, &g_array_index(lists[i], MvGrower, j));
    }
    for (guint i = first; i < parts->len; i++)
        classify_growth(&g_array_index(parts, MvPart, i), result->frame_filter);
}

/* The call that led to the part's function, or 0. */
static guint32 find_calling_node(const MvPart *part, const MvNodes *nodes)
{
    return part->frame ? mv_nodes_get(nodes, part->frame_node)->parent : 0;
}

/* A function that ends by jumping to malloc() or open() leaves no frame, so its caller seems to
 * have made that call. If another part lies under the same call, it tells which function it was. */
static void join_tail_calls(MvPart *parts, guint count, const MvNodes *nodes)
{
    g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count; i++)
        g_hash_table_insert(callees, GUINT_TO_POINTER(find_calling_node(&parts[i], nodes)),
                            &parts[i]);
    for (guint i = 0; i < count; i++) {
        const MvPart *callee = g_hash_table_lookup(callees, GUINT_TO_POINTER(parts[i].frame_node));
        if (!callee || !parts[i].frame_node || !g_str_equal(callee->family, parts[i].family))
            continue;
        parts[i].function = callee->function;
        parts[i].is_tail_call = TRUE;
    }
}

/* The blocks of a thread, or of a FILE, are allocated on the line that makes it. */
static void join_handles(MvPart *parts, guint count)
{
    for (guint i = 0; i < count; i++) {
        for (guint j = 0; parts[i].kind <= MV_FINDING_DESCRIPTORS && parts[i].frame && j < count;
             j++) {
            if (parts[j].frame == parts[i].frame && parts[j].kind > MV_FINDING_DESCRIPTORS) {
                parts[j].family = parts[i].family;
                parts[j].function = parts[i].function;
            }
        }
    }
}

/* A program that frees its heap as it ends leaves free pages, which were in use until then. */
static guint64 measure_last_release(const MvProcess *process, const MvResidency *residency)
{
    guint64 highest = 0;
    if (process->info.end == MT_END_RUNNING ||
        process->info.end_tick > residency->tick + ENDING_TICKS)
        return 0;
    if (process->ledger.peak_tick + ENDING_TICKS >= residency->tick)
        highest = process->ledger.peak_bytes;
    for (guint i = process->samples->len; i--;) {
        const MvMemorySample *sample = &g_array_index(process->samples, MvMemorySample, i);
        highest = MAX(highest, sample->heap_bytes);
        if (sample->tick + ENDING_TICKS < residency->tick)
            break;
    }
    return highest - MIN(highest, residency->heap_bytes);
}

/* What the allocator keeps resident beyond the blocks, or 0 if that is no more than is usual. */
static guint64 measure_waste(const MvResult *result, const MvProcessResult *process)
{
    const MvResidency *residency = process->residency;
    const MvProcessInfo *info = &process->info;
    /* Blocks that memtrace does not know look like free memory. */
    if (!residency || mv_query_has_filter(&result->query) || info->hidden_allocator ||
        info->has_unseen_blocks || info->began_late || info->lacks_old_blocks ||
        (process->leaks.scan && process->leaks.scan->is_lower_bound &&
         !process->leaks.scan->was_not_paused))
        return 0;
    guint64 waste = residency->parts[MV_RSS_OVERHEAD] + residency->parts[MV_RSS_FREE];
    guint64 released =
        measure_last_release(mv_capture_get_process(result->capture, info->serial), residency);
    waste -= MIN(waste, released);
    guint64 used = residency->parts[MV_RSS_BLOCKS] + released;
    return waste >= MAX(LEAST_WASTE_BYTES, MAX(used, residency->rss_bytes / 4)) ? waste : 0;
}

/* Tiny blocks cost several times their size, and that belongs to the finding about them. */
static const MvPart *find_cause_of_overhead(const MvPart *parts, guint count, guint64 waste)
{
    for (guint i = 0; i < count; i++) {
        const MvGrower *grower = parts[i].grower;
        double cost =
            grower && grower->kind == MT_SITE_HEAP
                ? (double)grower->charged_per_hour / (double)MAX(grower->bytes_per_hour, 1) - 1
                : 0;
        if (2 * cost * (double)parts[i].size_bytes >= (double)waste)
            return &parts[i];
    }
    return NULL;
}

static void add_waste(GArray *parts, guint first, const MvResult *result,
                      const MvProcessResult *process)
{
    guint64 waste = measure_waste(result, process);
    if (!waste)
        return;
    MvPart part = { .kind = MV_FINDING_FRAGMENTATION,
                    .process = process,
                    .size_bytes = waste,
                    .wasted_bytes = waste };
    g_autoptr(GArray) pins = mv_holders_list_pins(&process->holders);
    if (pins->len)
        mv_part_place(&part, result->frame_filter, g_array_index(pins, MvPin, 0).node);
    part.family = cause_families[MV_CAUSE_ALLOCATOR];
    part.function = "";
    const MvPart *cause =
        find_cause_of_overhead(&g_array_index(parts, MvPart, first), parts->len - first, waste);
    if (cause) {
        part.kind = MV_FINDING_GROWTH;
        part.family = cause->family;
        part.function = cause->function;
    }
    /* The blocks that pin the pages may well be lost, or growing, too. */
    for (guint i = first; !cause && part.frame && i < parts->len; i++) {
        MvPart *other = &g_array_index(parts, MvPart, i);
        if (other->frame == part.frame && other->kind > MV_FINDING_DESCRIPTORS) {
            other->family = part.family;
            other->function = part.function;
        }
    }
    g_array_append_val(parts, part);
}

void mv_add_process_parts(GArray *parts, const MvResult *result, const MvProcessResult *process)
{
    guint first = parts->len;
    add_leaks(parts, result, process);
    add_growers(parts, result, process);
    join_tail_calls(&g_array_index(parts, MvPart, first), parts->len - first,
                    result->capture->nodes);
    join_handles(&g_array_index(parts, MvPart, first), parts->len - first);
    add_waste(parts, first, result, process);
    mv_add_old_parts(parts, first, result, process);
}

static int compare_values(gconstpointer a, gconstpointer b)
{
    return mv_descending(((const MvStackValue *)a)->value, ((const MvStackValue *)b)->value);
}

/* What each function holds in one process, among the heaviest stacks. */
static GArray *sum_by_function(const MvResult *result, const MvProcessResult *process)
{
    enum { MAX_STACKS = 200 };
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(MvStackValue));
    for (guint i = 0; i < result->stacks[MV_METRIC_LIVE]->len; i++) {
        const MvStackValue *stack = &g_array_index(result->stacks[MV_METRIC_LIVE], MvStackValue, i);
        if (&g_array_index(result->processes, MvProcessResult, stack->process) == process)
            g_array_append_vals(stacks, stack, 1);
    }
    g_array_sort(stacks, compare_values);
    GArray *sums = mv_parts_new();
    for (guint i = 0; i < MIN(stacks->len, MAX_STACKS); i++) {
        const MvStackValue *stack = &g_array_index(stacks, MvStackValue, i);
        MvPart part = { .kind = MV_FINDING_IN_USE, .process = process, .family = "use" };
        mv_part_place(&part, result->frame_filter, stack->node);
        guint index = 0;
        while (index < sums->len && g_array_index(sums, MvPart, index).function != part.function)
            index++;
        if (index == sums->len)
            g_array_append_val(sums, part);
        g_array_index(sums, MvPart, index).size_bytes += stack->value;
    }
    return sums;
}

/* The bytes of a process's parts. `function` may be NULL for all. */
static guint64 sum_parts(const GArray *parts, const MvProcessResult *process, const char *function)
{
    guint64 bytes = 0;
    for (guint i = 0; i < parts->len; i++) {
        const MvPart *part = &g_array_index(parts, MvPart, i);
        if (part->process == process && (!function || part->function == function))
            bytes += part->size_bytes;
    }
    return bytes;
}

/* The latest process that died of memory, or else the largest in a snapshot of a shortage. */
static const MvProcessResult *find_starved_process(const MvResult *result)
{
    const MvProcessResult *largest = NULL;
    for (guint i = result->processes->len; i--;) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        if (process->info.ran_out_of_memory)
            return process;
        if (!process->has_handed_over && (!largest || process->figures.metrics[MV_METRIC_LIVE] >
                                                          largest->figures.metrics[MV_METRIC_LIVE]))
            largest = process;
    }
    guint64 reason = result->device.snapshot_reason;
    return reason == MT_REASON_LOW_MEMORY || reason == MT_REASON_DEATH ? largest : NULL;
}

void mv_add_parts_in_use(GArray *parts, const MvResult *result)
{
    const MvProcessResult *process = find_starved_process(result);
    guint64 live = process ? process->figures.metrics[MV_METRIC_LIVE] : 0;
    if (!result->stacks[MV_METRIC_LIVE] || sum_parts(parts, process, NULL) >= live / 4)
        return;
    g_autoptr(GArray) sums = sum_by_function(result, process);
    for (guint i = 0; i < sums->len; i++) {
        const MvPart *part = &g_array_index(sums, MvPart, i);
        if (part->size_bytes >= live / NOTABLE_HEAP_SHARE &&
            sum_parts(parts, process, part->function) < part->size_bytes / 2)
            g_array_append_vals(parts, part, 1);
    }
}

/* On a desktop, some other program is always growing a little. */
gboolean mv_device_grower_matters(const MvDeviceGrower *grower, const MvResult *result)
{
    return !result->processes->len ||
           grower->trend.gained_bytes >= result->device.ram_bytes / NOTABLE_RAM_SHARE;
}

gboolean mv_device_grower_is_explained(const MvDeviceGrower *grower, const MvResult *result)
{
    for (guint i = 0; grower->serial && i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        if (process->info.serial == grower->serial)
            return process->growth.charged_per_hour > 0;
    }
    /* A traced process that is not in the result was left out on purpose. */
    return grower->serial != 0;
}

void mv_add_device_parts(GArray *parts, const MvResult *result)
{
    const GArray *list = result->device_growth.list;
    for (guint i = 0; i < list->len; i++) {
        const MvDeviceGrower *grower = &g_array_index(list, MvDeviceGrower, i);
        MvPart part = { .kind = MV_FINDING_DEVICE,
                        .size_bytes = grower->trend.gained_bytes,
                        .grower = &grower->trend,
                        .share = 1,
                        .device = grower };
        if (mv_device_grower_matters(grower, result) &&
            !mv_device_grower_is_explained(grower, result))
            g_array_append_val(parts, part);
    }
}
