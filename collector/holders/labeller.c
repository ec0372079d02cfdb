#include "collector/holders/labeller.h"

#include "collector/model/groups.h"
#include "collector/model/model.h"

enum {
    ENTRY_BYTES = 72, /* Of the allowance, on average, with the room that its arrays keep spare. */
    MIN_ENTRIES = 256,
    HEAVY_SHARE = 1024, /* A site with less than one in this many of the heap's bytes is light. */
    PRECEDENT_BYTES = MT_PRECEDENTS * sizeof(MtPrecedent),
};

static size_t room_bytes(void)
{
    return mt_budget_limit() > mt_budget_used() ? mt_budget_limit() - mt_budget_used() : 0;
}

void mt_labeller_start(MtLabeller *labeller, const MtProcess *process, const MtBlocks *table)
{
    const size_t least_bytes = PRECEDENT_BYTES + 2 * MIN_ENTRIES * ENTRY_BYTES;
    size_t most_bytes = room_bytes() / 2;
    labeller->process = process;
    labeller->paths.has_groups = process->groups;
    labeller->paths.allowance = labeller->sets.allowance = labeller->referrers.allowance =
        &labeller->allowance;
    if (most_bytes < least_bytes ||
        !mt_block_notes_start(&labeller->notes, table, most_bytes - least_bytes))
        return;
    most_bytes -= labeller->notes.bytes + PRECEDENT_BYTES;
    size_t entries = most_bytes / 4 * 3 / ENTRY_BYTES;
    labeller->allowance.most = entries < MT_MAX_KEYS ? (uint32_t)entries : MT_MAX_KEYS;
    labeller->precedents = mt_budget_take(PRECEDENT_BYTES);
    labeller->is_on = labeller->has_started =
        labeller->precedents && mt_paths_start(&labeller->paths) &&
        mt_referrers_start(&labeller->referrers, table->count, most_bytes / 4);
    if (!labeller->is_on)
        mt_labeller_clear(labeller);
}

void mt_labeller_stop(MtLabeller *labeller)
{
    labeller->is_on = false;
    labeller->holder.label = 0;
    mt_block_notes_clear(&labeller->notes);
    mt_budget_give_back(labeller->precedents, PRECEDENT_BYTES);
    labeller->precedents = NULL;
}

void mt_labeller_clear(MtLabeller *labeller)
{
    mt_labeller_stop(labeller);
    mt_paths_clear(&labeller->paths);
    mt_keys_clear(&labeller->sets.keys);
    mt_referrers_clear(&labeller->referrers);
    mt_keys_clear(&labeller->pairs);
    mt_array_clear(&labeller->sums);
    *labeller = (MtLabeller){ .is_on = false };
}

static inline bool goes_on(MtLabeller *labeller)
{
    if (labeller->is_on && mt_block_notes_hold(&labeller->notes))
        return true;
    if (labeller->is_on)
        mt_labeller_stop(labeller);
    return false;
}

typedef struct {
    const MtBlockNotes *from;
    MtBlockNotes to;
} Move;

static bool move_label(const MtEntry *entry, void *context)
{
    const Move *move = context;
    MtEntry original;
    if (mt_blocks_find(move->from->table, entry->block.address, &original))
        mt_block_set_note(&move->to, entry, mt_block_note(move->from, &original));
    return true;
}

void mt_labeller_move(MtLabeller *labeller, const MtBlocks *copy)
{
    Move move = { .from = &labeller->notes };
    if (!goes_on(labeller) || !mt_block_notes_start(&move.to, copy, room_bytes())) {
        mt_labeller_stop(labeller);
        return;
    }
    mt_blocks_visit(copy, move_label, &move);
    mt_block_notes_clear(&labeller->notes);
    labeller->notes = move.to;
}

void mt_labeller_begin_block(MtLabeller *labeller, const MtEntry *entry)
{
    if (!goes_on(labeller))
        return;
    uint16_t label = mt_block_note(&labeller->notes, entry) & (MT_LABEL_STALE - 1);
    mt_block_set_note(&labeller->notes, entry, label);
    labeller->holder = (MtHolder){ entry->block.address, entry->block.size,
                                   mt_birth_site(entry->block.birth), label };
}

bool mt_labeller_is_stale(MtLabeller *labeller, const MtEntry *entry)
{
    return goes_on(labeller) && mt_block_note(&labeller->notes, entry) & MT_LABEL_STALE;
}

static const MtSite *site_of(const MtLabeller *labeller, uint32_t site)
{
    return &labeller->process->sites.all.items[site];
}

static MtArrival describe_arrival(const MtLabeller *labeller, const MtEntry *entry, uint16_t label)
{
    uint32_t site = mt_birth_site(entry->block.birth);
    bool is_heavy =
        site_of(labeller, site)->live_bytes >= labeller->process->heap_bytes / HEAVY_SHARE;
    return (MtArrival){ .site = site,
                        .step = mt_label_step(labeller, label),
                        .urgency = is_heavy ? MT_URGENCY_HEAVY : MT_URGENCY_LIGHT };
}

/* The label of a block that had `old`, and is pointed to from one with `holder_set`. */
static uint16_t next_label(MtLabeller *labeller, uint16_t old, uint16_t step, uint16_t holder_set,
                           const MtArrival *arrival)
{
    MtSiteSets *sets = &labeller->sets;
    uint16_t set = old ? mt_site_sets_narrow(sets, mt_label_set(labeller, old), holder_set,
                                             arrival->site, arrival->urgency)
                       : mt_site_sets_add(sets, holder_set, arrival->site, arrival->urgency);
    if (!set)
        return step;
    uint64_t key = (uint64_t)set << 32 | step;
    uint16_t pair = mt_keys_find(&labeller->pairs, key);
    if (!pair && labeller->sums.count < labeller->allowance.most / 3 &&
        mt_array_reserve(&labeller->sums, labeller->sums.count + 1) &&
        (pair = mt_keys_add(&labeller->pairs, key, &labeller->allowance, arrival->urgency)))
        labeller->sums.count++;
    sets->is_short |= !pair;
    return pair ? MT_LABEL_PAIR + pair : step;
}

/* Returns the label's step. A negative `sign` takes the block away. */
static inline MtHolderStep *count_in(MtLabeller *labeller, uint16_t label, const MtShare *share,
                                     int sign)
{
    MtHolderStep *step = mt_paths_step(&labeller->paths, mt_label_step(labeller, label));
    step->bytes += sign < 0 ? -(uint64_t)share->bytes : share->bytes;
    step->blocks += sign < 0 ? -share->blocks : share->blocks;
    if (label > MT_LABEL_PAIR)
        labeller->sums.items[label - MT_LABEL_PAIR - 1] += sign < 0 ? -share->bytes : share->bytes;
    return step;
}

/* `note` is what the block has. Returns whether it has become stale. */
static inline bool apply(MtLabeller *labeller, const MtEntry *entry, uint16_t note,
                         const MtPrecedent *outcome, uintptr_t place)
{
    const MtSite *site = site_of(labeller, mt_birth_site(entry->block.birth));
    const MtShare share = mt_share(labeller->process, site, &entry->block);
    uint16_t old = note & (MT_LABEL_STALE - 1);
    if (outcome->referrer)
        mt_referrers_count(&labeller->referrers, outcome->referrer, entry->block.address, &share);
    if (outcome->label == old)
        return false;
    if (old)
        count_in(labeller, old, &share, -1);
    MtHolderStep *step = count_in(labeller, outcome->label, &share, 1);
    step->example = entry->block.address;
    if (step->link == MT_LINK_DIRECT && place && step->place != place &&
        mt_label_step(labeller, old) != mt_label_step(labeller, outcome->label))
        step->place = 0;
    mt_block_set_note(&labeller->notes, entry, outcome->label | MT_LABEL_STALE);
    return !(note & MT_LABEL_STALE);
}

bool mt_labeller_add_from_root(MtLabeller *labeller, const MtEntry *entry, uintptr_t address,
                               MtDoubt doubt)
{
    if (!goes_on(labeller))
        return false;
    uint16_t note = mt_block_note(&labeller->notes, entry);
    uint16_t old = note & (MT_LABEL_STALE - 1);
    MtArrival arrival = describe_arrival(labeller, entry, old);
    arrival.place = address;
    arrival.doubt = doubt;
    uint16_t step = mt_paths_from_root(&labeller->paths, labeller->root, &arrival);
    MtPrecedent outcome = { .label = next_label(labeller, old, step, 0, &arrival) };
    outcome.referrer = mt_referrers_intern(&labeller->referrers, MT_ROW_ROOT_REFERRER,
                                           labeller->root.link, arrival.site, arrival.urgency);
    return apply(labeller, entry, note, &outcome, 0);
}

/* One function often allocates the parts of a list, under many stacks. */
static bool have_one_allocator(const MtLabeller *labeller, uint32_t site, uint32_t other)
{
    return mt_stacks_share_inner_frames(&labeller->process->model->stacks,
                                        site_of(labeller, site)->node,
                                        site_of(labeller, other)->node, 1);
}

static __attribute__((noinline)) void decide(MtLabeller *labeller, const MtEntry *entry,
                                             uintptr_t place, MtPrecedent *out)
{
    const MtHolder *holder = &labeller->holder;
    uint16_t old = (uint16_t)out->labels;
    MtArrival arrival = describe_arrival(labeller, entry, old);
    arrival.place = place;
    arrival.doubt = out->site & 2 ? MT_DOUBT_MUCH : MT_DOUBT_NONE;
    arrival.is_like_holder = entry->block.size == holder->size &&
                             have_one_allocator(labeller, holder->site, arrival.site);
    const uint16_t holder_step = mt_label_step(labeller, holder->label);
    if (mt_site_is_group(labeller->process, site_of(labeller, holder->site)) ||
        mt_site_is_group(labeller->process, site_of(labeller, arrival.site)))
        arrival.is_like_holder |= mt_paths_repeat_link(&labeller->paths, holder_step, place);
    uint16_t step = mt_paths_from_step(&labeller->paths, holder_step, &arrival);
    out->label = next_label(labeller, old, step, mt_label_set(labeller, holder->label), &arrival);
    out->referrer = holder->site == arrival.site || arrival.is_like_holder
                        ? 0
                        : mt_referrers_intern(&labeller->referrers, MT_ROW_REFERRER, holder->site,
                                              arrival.site, arrival.urgency);
}

bool mt_labeller_add_from_block(MtLabeller *labeller, const MtEntry *entry, uintptr_t place,
                                bool is_unaligned)
{
    const MtHolder *holder = &labeller->holder;
    if (!holder->label || entry->block.address == holder->address || !goes_on(labeller))
        return false;
    uint16_t note = mt_block_note(&labeller->notes, entry);
    uint32_t labels = (uint32_t)holder->label << 16 | (note & (MT_LABEL_STALE - 1));
    uint32_t site = mt_birth_site(entry->block.birth) * 4 + is_unaligned * 2U +
                    (entry->block.size == holder->size);
    MtPrecedent *precedent = &labeller->precedents[mt_index_mix(labels, site) % MT_PRECEDENTS];
    if (precedent->labels != labels || precedent->site != site ||
        precedent->holder_site != holder->site) {
        *precedent = (MtPrecedent){ .holder_site = holder->site, .site = site, .labels = labels };
        decide(labeller, entry, place, precedent);
    }
    return apply(labeller, entry, note, precedent, place);
}

bool mt_labeller_add_doubtful(MtLabeller *labeller, const MtEntry *entry, uint16_t holder_label)
{
    if (!goes_on(labeller))
        return false;
    uint16_t note = mt_block_note(&labeller->notes, entry);
    uint16_t old = note & (MT_LABEL_STALE - 1);
    const MtArrival arrival = describe_arrival(labeller, entry, old);
    uint16_t holder = holder_label ? mt_label_step(labeller, holder_label) : MT_STEP_NOWHERE;
    uint16_t step = mt_paths_from_step(&labeller->paths, holder, &arrival);
    labeller->sets.is_short = true;
    return apply(labeller, entry, note,
                 &(MtPrecedent){ .label = next_label(labeller, old, step, 0, &arrival) }, 0);
}
