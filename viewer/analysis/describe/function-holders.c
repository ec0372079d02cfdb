#include "viewer/analysis/describe/function-holders.h"

#include "viewer/analysis/frames/own-frame.h"
#include "viewer/base/order.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

typedef struct {
    MvFunctionHolders shown;
    GArray *nodes;
    guint64 bytes;
    guint64 heaviest_bytes;
} Group;

typedef struct {
    const MvResult *result;
    const char *pattern;
    MvFrameTest *matches;
    gboolean takes_callers;
    const MvProcessResult *process;
    GHashTable *by_name; /* Of that process. */
    GPtrArray *groups;
} Search;

static void free_group(gpointer data)
{
    g_array_unref(((Group *)data)->nodes);
    g_free(data);
}

static const MvFrame *find_frame(const Search *search, guint32 node)
{
    const MvFrameFilter *filter = search->result->frame_filter;
    if (!search->takes_callers) {
        const MvFrame *frame = mv_find_own_frame(filter, node);
        return !search->pattern || search->matches(search->pattern, frame) ? frame : NULL;
    }
    g_autoptr(GArray) stack = mv_resolver_stack(search->result->query.resolver, node);
    for (guint i = 0; i < stack->len; i++) {
        const MvFrame *frame = g_array_index(stack, MvStackFrame, i).frame;
        if (search->matches(search->pattern, frame))
            return frame;
    }
    return NULL;
}

/* Returns NULL if the stack is not wanted. */
static Group *add_stack(Search *search, guint32 node, guint64 bytes)
{
    const MvFrame *frame = find_frame(search, node);
    Group *group = frame ? g_hash_table_lookup(search->by_name, frame->name) : NULL;
    if (frame && !group) {
        group = g_new0(Group, 1);
        group->shown.process = search->process;
        group->nodes = g_array_new(FALSE, FALSE, sizeof(guint32));
        g_ptr_array_add(search->groups, group);
        g_hash_table_insert(search->by_name, (gpointer)frame->name, group);
    }
    if (group && bytes >= group->heaviest_bytes) {
        group->heaviest_bytes = bytes;
        group->shown.frame = frame;
        group->shown.node = node;
    }
    if (group) {
        group->bytes += bytes;
        g_array_append_val(group->nodes, node);
    }
    return group;
}

static void mark_growers(Search *search)
{
    const GArray *growers = search->process->growth.list;
    for (guint i = 0; i < growers->len; i++) {
        const MvGrower *grower = &g_array_index(growers, MvGrower, i);
        const MvFrame *frame = grower->shares ? find_frame(search, grower->node) : NULL;
        Group *group = frame ? g_hash_table_lookup(search->by_name, frame->name) : NULL;
        if (group)
            group->shown.grows = TRUE;
    }
}

static void add_process(Search *search, const MvProcessResult *process)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) reached = mv_holders_list_reached(&process->holders);
    g_autoptr(GArray) pins = mv_holders_list_pins(&process->holders);
    search->process = process;
    search->by_name = by_name;
    for (guint i = 0; i < reached->len; i++) {
        const MvHeldStack *stack = &g_array_index(reached, MvHeldStack, i);
        add_stack(search, stack->node, stack->bytes);
    }
    for (guint i = 0; i < process->leaks.list->len; i++) {
        const MvLeak *leak = &g_array_index(process->leaks.list, MvLeak, i);
        Group *group = leak->class != MT_LEAK_INTERIOR && leak->blocks
                           ? add_stack(search, leak->node, leak->bytes)
                           : NULL;
        if (group) {
            group->shown.leaked_bytes += leak->bytes;
            group->shown.leaked_blocks += leak->blocks;
        }
    }
    for (guint i = 0; i < pins->len; i++) {
        const MvPin *pin = &g_array_index(pins, MvPin, i);
        Group *group = add_stack(search, pin->node, pin->pinned_bytes);
        if (group) {
            group->shown.pinned_bytes += pin->pinned_bytes;
            group->shown.pinning_blocks += pin->blocks;
        }
    }
    mark_growers(search);
    search->by_name = NULL;
}

static int compare_groups(gconstpointer a, gconstpointer b)
{
    const Group *left = *(const Group *const *)a, *right = *(const Group *const *)b;
    int order =
        mv_ascending(left->shown.process->has_handed_over, right->shown.process->has_handed_over);
    order = order ? order : mv_descending(left->shown.grows, right->shown.grows);
    return order ? order : mv_descending(left->bytes, right->bytes);
}

static void clear_function(gpointer data)
{
    MvFunctionHolders *self = data;
    mv_why_free(self->why);
    mv_cycle_free(self->cycle);
}

GArray *mv_list_function_holders(const MvResult *result, const char *pattern, MvFrameTest *matches,
                                 guint limit)
{
    enum { MAX_CYCLE_TRIES = 32 };
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group);
    Search search = { .result = result, .pattern = pattern, .matches = matches, .groups = groups };
    for (; search.takes_callers <= (pattern != NULL) && !groups->len; search.takes_callers++) {
        for (guint i = 0; i < result->processes->len; i++)
            add_process(&search, &g_array_index(result->processes, MvProcessResult, i));
    }
    g_ptr_array_sort(groups, compare_groups);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(MvFunctionHolders));
    g_array_set_clear_func(list, clear_function);
    for (guint i = 0; i < MIN(groups->len, limit); i++) {
        const Group *group = groups->pdata[i];
        const guint32 *nodes = (const guint32 *)group->nodes->data;
        MvFunctionHolders shown = group->shown;
        shown.why = mv_holders_explain(&shown.process->holders, nodes, group->nodes->len);
        for (guint left = MIN(group->nodes->len, MAX_CYCLE_TRIES);
             shown.leaked_blocks && left && !shown.cycle; left--)
            shown.cycle =
                mv_holders_find_cycle(&shown.process->holders, nodes[group->nodes->len - left]);
        g_array_append_val(list, shown);
    }
    return list;
}

GPtrArray *mv_function_holders_describe(const MvFunctionHolders *self)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    const MvWhy *why = self->why;
    if (why) {
        g_autofree char *reached = mv_format_blocks(why->bytes, why->blocks);
        g_autofree char *time = mv_format_time(why->tick, 100);
        g_autofree char *retained = mv_format_bytes(why->retained_bytes);
        g_ptr_array_add(lines, g_strdup_printf(_("%s could be reached at %s."), reached, time));
        g_ptr_array_add(lines, g_strdup_printf(why->is_retained_lower_bound
                                                   ? _("Freeing its blocks would free at least %s.")
                                                   : _("Freeing its blocks would free %s."),
                                               retained));
    }
    if (self->leaked_blocks) {
        g_autofree char *leaked = mv_format_blocks(self->leaked_bytes, self->leaked_blocks);
        g_ptr_array_add(lines, g_strdup_printf(_("Leaked: %s."), leaked));
    }
    if (self->pinned_bytes) {
        g_autofree char *blocks = mv_format_count(self->pinning_blocks);
        g_autofree char *pinned = mv_format_bytes(self->pinned_bytes);
        g_ptr_array_add(lines,
                        g_strdup_printf(ngettext("%s block keeps %s of free memory resident.",
                                                 "%s blocks keep %s of free memory resident.",
                                                 self->pinning_blocks),
                                        blocks, pinned));
    }
    if (why && why->preview)
        g_ptr_array_add(lines, g_strdup_printf("%s \"%s\"", _("One starts with"), why->preview));
    if (why && why->caveat)
        g_ptr_array_add(lines, g_strdup(why->caveat));
    return lines;
}

const char *mv_describe_missing_holders(const MvResult *result)
{
    const char *lack = _("No leak scan has run");
    for (guint i = 0; lack && i < result->processes->len; i++) {
        const MvHolders *holders = &g_array_index(result->processes, MvProcessResult, i).holders;
        lack = holders->leak_scan ? mv_holders_describe_lack(holders) : lack;
    }
    return lack;
}
