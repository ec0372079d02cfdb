#include "viewer/analysis/profile/merge-stacks.h"

#include "viewer/analysis/profile/entry-index.h"

enum { PLACE_SLOTS = 1 << 14, LEAST_CALL_SLOTS = 1 << 10 };

/* A frame that shows. */
typedef struct {
    const MvFrame *frame;
    guint32 entry;
} Step;

/* What one address adds to a stack. Many nodes share an address. */
typedef struct {
    guint64 address;
    guint32 origin; /* Its module, and how it was found; 0 in an empty slot. */
    guint32 first_step;
    guint32 step_count : 31;
    guint32 is_wrapper : 1; /* What follows the steps is left out. */
} Place;

/* The stack that ends in a node. */
typedef struct {
    float weight; /* Of all that go through it. 0: there is none. */
    guint32 call : 31;
    guint32 is_wrapped : 1;
} Branch;

/* What the call's `frame` and `node` stand for. */
typedef struct {
    float frame_weight;
    float node_weight;
} Rank;

typedef struct {
    MvProfile *profile;
    MvEntryIndex *entry_index;
    gboolean joins_repeats;
    Rank *ranks;
    guint capacity;
    guint32 *slots; /* Calls by caller and entry, in twice the capacity. */

    const MvResult *result;
    Place *places;
    GArray *steps;
} Merger;

static guint32 *find_slot(const Merger *self, guint32 caller, guint32 entry)
{
    const MvCall *calls = self->profile->calls;
    guint mask = 2 * self->capacity - 1;
    for (guint at = mv_hash_number((guint64)entry << 40 | caller);; at++) {
        guint32 *slot = &self->slots[at & mask];
        if (!*slot || (calls[*slot].caller == caller && calls[*slot].entry == entry))
            return slot;
    }
}

/* Most calls have one callee, so a first one is not in the table. */
static void grow(Merger *self, guint capacity)
{
    MvProfile *profile = self->profile;
    profile->calls = g_renew(MvCall, profile->calls, capacity);
    self->ranks = g_renew(Rank, self->ranks, capacity);
    memset(self->ranks + self->capacity, 0, (capacity - self->capacity) * sizeof(Rank));
    self->capacity = capacity;
    g_free(self->slots);
    self->slots = g_new0(guint32, 2 * (gsize)capacity);
    for (guint32 id = 1; id < profile->call_count; id++) {
        const MvCall *call = &profile->calls[id];
        if (profile->calls[call->caller].first_callee != id)
            *find_slot(self, call->caller, call->entry) = id;
    }
}

static guint32 find_callee(Merger *self, guint32 caller, const Step *step)
{
    MvProfile *profile = self->profile;
    if (profile->call_count == self->capacity)
        grow(self, 2 * self->capacity);
    MvCall *calls = profile->calls;
    if (self->joins_repeats && caller && calls[caller].entry == step->entry)
        return caller;
    guint32 first = calls[caller].first_callee;
    if (first && calls[first].entry == step->entry)
        return first;
    guint32 *slot = first ? find_slot(self, caller, step->entry) : &calls[caller].first_callee;
    if (*slot)
        return *slot;
    guint32 id = *slot = profile->call_count++;
    calls[id] = (MvCall){ step->frame, step->entry, .caller = caller };
    if (first) {
        calls[id].next = calls[first].next;
        calls[first].next = id;
    }
    return id;
}

static const Place *find_place(Merger *self, guint32 id, const MvNode *node)
{
    /* A marker's frames depend on where it stands. */
    guint64 address = node->how == MT_HOW_MARKER ? id : node->address;
    guint32 origin = 1 + ((guint32)node->module << MT_HOW_BITS | node->how);
    Place *place = &self->places[mv_hash_number(address + origin) % PLACE_SLOTS];
    if (place->address == address && place->origin == origin)
        return place;
    *place = (Place){ address, origin, .first_step = self->steps->len };
    MvFrames frames = mv_resolver_frames(self->result->query.resolver, id);
    for (guint i = frames.count; i-- && !place->is_wrapper;) {
        Step step = { .frame = &frames.frames[i] };
        MvFrameRole role = mv_frame_filter_role(self->result->frame_filter, step.frame);
        place->is_wrapper = role == MV_ROLE_WRAPPER;
        if (role != MV_ROLE_SHOWN)
            continue;
        step.entry = mv_entry_index_find(self->entry_index, self->result, node->module, step.frame);
        g_array_append_val(self->steps, step);
        place->step_count++;
    }
    return place;
}

/* Ranks stacks: those of the metric come first, and the baseline's last. */
static float weigh(MvColumn column, guint64 value)
{
    static const float scales[MV_COLUMNS] = {
        [MV_COLUMN_VALUE] = 1, [MV_COLUMN_CPU] = 0x1p-50F, [MV_COLUMN_BASELINE] = 0x1p-100F
    };
    return (float)MAX(value, 1) * scales[column];
}

static void extend_branch(Merger *self, Branch *branches, guint32 id)
{
    const MvNode *node = mv_nodes_get(self->result->capture->nodes, id);
    Branch *branch = &branches[id];
    guint32 call = node->parent ? branches[node->parent].call : 0;
    branch->is_wrapped = node->parent && branches[node->parent].is_wrapped;
    const Place *place = branch->is_wrapped ? NULL : find_place(self, id, node);
    for (guint i = 0; place && i < place->step_count; i++) {
        const Step *step = &g_array_index(self->steps, Step, place->first_step + i);
        call = find_callee(self, call, step);
        self->profile->calls[call].is_guessed |= node->how == MT_HOW_SCAN;
        if (branch->weight > self->ranks[call].frame_weight) {
            self->ranks[call].frame_weight = branch->weight;
            self->profile->calls[call].frame = step->frame;
        }
    }
    branch->is_wrapped = !place || place->is_wrapper;
    branch->call = call;
}

/* Returns the call at which each stack ends. */
static guint32 *trace_stacks(Merger *self, const GArray *stacks, MvColumn column)
{
    const MvStackValue *values = (const MvStackValue *)stacks->data;
    const MvNodes *nodes = self->result->capture->nodes;
    guint32 *ends = g_new(guint32, stacks->len), last = 0;
    for (guint i = 0; i < stacks->len; i++) {
        ends[i] = mv_resolver_leaf(self->result->query.resolver, values[i].node);
        last = MAX(last, ends[i]);
    }
    g_autofree Branch *branches = g_new0(Branch, last + 1);
    for (guint i = 0; i < stacks->len; i++)
        branches[ends[i]].weight += weigh(column, values[i].value);
    for (guint32 id = last; id; id--) {
        guint32 parent = branches[id].weight > 0 ? mv_nodes_get(nodes, id)->parent : 0;
        if (parent)
            branches[parent].weight += branches[id].weight;
    }
    for (guint32 id = 0; id <= last; id++) {
        if (branches[id].weight > 0)
            extend_branch(self, branches, id);
    }
    for (guint i = 0; i < stacks->len; i++) {
        guint32 call = branches[ends[i]].call;
        if (!call) {
            guint32 entry =
                mv_entry_index_find(self->entry_index, self->result, 0, &mv_hidden_frame);
            call = find_callee(self, 0, &(Step){ &mv_hidden_frame, entry });
        }
        ends[i] = call;
    }
    return ends;
}

static void charge_stacks(Merger *self, const GArray *stacks, const guint32 *ends, MvColumn column)
{
    MvProfile *profile = self->profile;
    for (guint i = 0; i < stacks->len; i++) {
        const MvStackValue *stack = &g_array_index(stacks, MvStackValue, i);
        profile->call_selves[column][ends[i]] += stack->value;
        if (column == MV_COLUMN_VALUE && profile->has_column[MV_COLUMN_BLOCKS])
            profile->call_selves[MV_COLUMN_BLOCKS][ends[i]] += stack->blocks;
        float weight = weigh(column, stack->value);
        if (weight > self->ranks[ends[i]].node_weight) {
            self->ranks[ends[i]].node_weight = weight;
            profile->calls[ends[i]].node = stack->node;
            profile->calls[ends[i]].is_from_baseline = column == MV_COLUMN_BASELINE;
        }
    }
}

static void find_heaviest(Merger *self)
{
    MvCall *calls = self->profile->calls;
    for (guint32 id = self->profile->call_count; --id;) {
        MvCall *call = &calls[id], *caller = &calls[call->caller];
        if (!call->heaviest)
            call->heaviest = id;
        if (self->ranks[id].node_weight >= self->ranks[call->caller].node_weight) {
            self->ranks[call->caller].node_weight = self->ranks[id].node_weight;
            caller->heaviest = call->heaviest;
        }
    }
}

static const GArray *get_stacks(const MvProfile *profile, MvColumn column)
{
    if (!profile->has_column[column] || column == MV_COLUMN_BLOCKS)
        return NULL;
    const MvResult *result = column == MV_COLUMN_BASELINE ? profile->baseline : profile->result;
    return result->stacks[column == MV_COLUMN_CPU ? MV_METRIC_CPU : profile->metric];
}

void mv_merge_stacks(MvProfile *profile, MvGrouping grouping)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(MvEntry));
    g_autoptr(MvEntryIndex) entry_index = mv_entry_index_new(profile, grouping, entries);
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_autofree Place *places = g_new0(Place, PLACE_SLOTS);
    Merger self = { profile, entry_index, mv_entry_index_joins_repeats(entry_index),
                    .places = places, .steps = steps };
    grow(&self, LEAST_CALL_SLOTS);
    profile->calls[profile->call_count++] = (MvCall){ 0 };

    guint32 *ends[MV_COLUMNS] = { 0 };
    for (MvColumn column = 0; column < MV_COLUMNS; column++) {
        const GArray *stacks = get_stacks(profile, column);
        self.result = column == MV_COLUMN_BASELINE ? profile->baseline : profile->result;
        if (stacks && column == MV_COLUMN_BASELINE)
            memset(places, 0, PLACE_SLOTS * sizeof *places);
        ends[column] = stacks ? trace_stacks(&self, stacks, column) : NULL;
    }
    for (MvColumn column = 0; column < MV_COLUMNS; column++) {
        if (profile->has_column[column])
            profile->call_selves[column] = g_new0(guint64, profile->call_count);
    }
    for (MvColumn column = 0; column < MV_COLUMNS; column++) {
        if (ends[column])
            charge_stacks(&self, get_stacks(profile, column), ends[column], column);
        g_free(ends[column]);
    }
    find_heaviest(&self);
    profile->entry_count = entries->len;
    profile->entries = (MvEntry *)g_array_free(entries, FALSE);
    g_free(self.ranks);
    g_free(self.slots);
}
