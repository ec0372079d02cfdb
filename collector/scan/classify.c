#include "collector/scan/classify.h"

#include "collector/model/sampling.h"

static bool follow_starts_then_insides(MtGraph *graph)
{
    if (!mt_graph_follow(graph))
        return false;
    graph->spread = (MtSpread){ .open = 1 << MT_UNREACHED,
                                .pending = MT_PENDING_INSIDE,
                                .done = MT_REACHED_INSIDE };
    graph->needs_sweep = graph->has_pending_inside;
    graph->has_pending_inside = false;
    bool is_done = mt_graph_follow(graph);
    mt_graph_spread_to_starts(graph);
    return is_done;
}

/* Returns whether any suspect could still change a block's class. */
static bool discount_reached_suspects(MtGraph *graph)
{
    bool matters = false;
    for (uint32_t i = 0; i < graph->chance.suspects.count; i++) {
        const MtSuspect *suspect = &graph->chance.suspects.items[i];
        MtEntry entry;
        if (!mt_blocks_find_touched(graph->live->table, suspect->word, &entry))
            continue;
        if (mt_entry_state(&entry) == MT_UNREACHED)
            matters = true;
        else
            mt_chance_discount(&graph->chance, suspect, &entry.block);
    }
    return matters;
}

/* A list whose links are all suspects shows only its head so far. The rest of the evidence is in
 * the blocks that have not been reached. */
static bool hear_unreached_blocks(MtGraph *graph)
{
    MtSweep sweep = { .states = 1 << MT_UNREACHED };
    uint32_t steps = 0;
    graph->chance.stage = MT_CHANCE_HEARING;
    graph->spread = (MtSpread){ .open = 0 };
    graph->sweep = &sweep;
    bool goes_on = true;
    while (goes_on && mt_sweep_up(graph->live, &sweep)) {
        for (uint32_t i = 0; goes_on && i < sweep.count; i++) {
            if (mt_chance_count_unreached(&graph->chance, &sweep.blocks[i]))
                goes_on = mt_graph_read_block(graph, &sweep.blocks[i]);
        }
        goes_on = goes_on && mt_deadline_step(graph->live->deadline, steps += MT_SWEEP_BLOCKS);
    }
    graph->sweep = NULL;
    mt_graph_spread_to_starts(graph);
    return goes_on;
}

static bool follow_suspects(MtGraph *graph)
{
    MtChance *chance = &graph->chance;
    if (!hear_unreached_blocks(graph))
        return false;
    mt_chance_judge(chance);
    for (uint32_t i = 0; i < chance->suspects.count; i++) {
        const MtSuspect *suspect = &chance->suspects.items[i];
        MtEntry entry;
        if (!mt_blocks_find_touched(graph->live->table, suspect->word, &entry) ||
            !mt_chance_believes(chance, suspect, &entry.block, false))
            continue;
        if (mt_labeller_add_doubtful(&graph->labeller, &entry, suspect->label))
            mt_graph_note_stale(graph, &entry);
        mt_graph_reach(graph, &entry, suspect->word != entry.block.address);
    }
    return follow_starts_then_insides(graph);
}

bool mt_classify_reached(MtGraph *graph)
{
    return follow_starts_then_insides(graph) &&
           (!discount_reached_suspects(graph) || follow_suspects(graph)) &&
           mt_graph_settle_labels(graph);
}

typedef struct {
    const MtProcess *process;
    MtTally *tally;
    MtBlock owner;
    bool doubts_owner;
    bool is_copy;
    bool is_whole;
} Count;

static void add_to_tally(Count *count, const MtBlock *found, MtLeakClass class)
{
    const MtProcess *process = count->process;
    /* A copy of the table has no ticks. */
    MtEntry original = { .block = *found };
    if (count->is_copy && !mt_blocks_find(&process->running->blocks, found->address, &original))
        return;
    const MtBlock *block = &original.block;
    if (class == MT_LEAK_DIRECT)
        count->doubts_owner = mt_process_doubts(process, block);
    uint32_t site = mt_birth_site(block->birth);
    /* What a block that may have been freed leads to is lost either way, but has no sure owner. */
    if (mt_process_doubts(process, block))
        class = MT_LEAK_INTERIOR;
    else if (class == MT_LEAK_INDIRECT && count->doubts_owner)
        class = MT_LEAK_DIRECT;
    const MtShare share = mt_share(process, &process->sites.all.items[site], block);
    const MtTallyRow row = {
        .site = site,
        .kind = class,
        .detail = class == MT_LEAK_INDIRECT ? mt_birth_site(count->owner.birth) : 0,
        .bytes = share.bytes,
        .blocks = share.blocks,
        .first_address = block->address,
    };
    count->is_whole &= mt_tally_add(count->tally, &row);
}

static void count_held(void *count, const MtBlock *block)
{
    add_to_tally(count, block, MT_LEAK_INDIRECT);
}

/* Changes the block's state, if it still has the one that the sweep found. */
static bool claim(const MtGraph *graph, const MtBlock *block, MtReach from, MtReach to)
{
    MtEntry entry;
    if (!mt_blocks_find(graph->live->table, block->address, &entry) ||
        mt_entry_state(&entry) != from)
        return false;
    mt_entry_set_state(&entry, to);
    return true;
}

static void spread_from(MtGraph *graph, const MtBlock *block)
{
    mt_graph_read_block(graph, block);
    mt_graph_follow(graph);
}

static void find_possible_owners(MtGraph *graph)
{
    graph->spread =
        (MtSpread){ .open = 1 << MT_UNREACHED, .pending = MT_PENDING_INSIDE, .done = MT_SEEN };
    MtSweep sweep = { .states = 1 << MT_UNREACHED };
    for (uint32_t steps = 0; mt_sweep_up(graph->live, &sweep); steps += MT_SWEEP_BLOCKS) {
        for (uint32_t i = 0; i < sweep.count; i++) {
            if (claim(graph, &sweep.blocks[i], MT_UNREACHED, MT_MAY_BE_OWNER))
                spread_from(graph, &sweep.blocks[i]);
        }
        mt_deadline_step(graph->live->deadline, steps);
    }
}

/* No block where a search had to start afresh can be reached from an earlier one. So taken last to
 * first, each that is still unclaimed owns all that it leads to, and a cycle gets one owner. */
bool mt_classify_rest(MtGraph *graph, const MtProcess *process, MtTally *out, MtTally *cycle_edges)
{
    MtCycles cycles = { .edges = cycle_edges };
    Count count = { .process = process,
                    .tally = out,
                    .is_copy = graph->copy.stage == MT_COPY_READY,
                    .is_whole = true };
    /* From here on a pointer decides only who owns a leak, and the memory is needed for counting.
     */
    mt_chance_clear(&graph->chance);
    graph->resume = NULL;
    find_possible_owners(graph);
    graph->spread = (MtSpread){ .open = 1 << MT_SEEN | 1 << MT_MAY_BE_OWNER,
                                .pending = MT_PENDING_INSIDE,
                                .done = MT_REACHED,
                                .note = count_held,
                                .context = &count,
                                .cycles = &cycles };
    MtSweep sweep = { .states = 1 << MT_MAY_BE_OWNER | 1 << MT_REACHED_INSIDE };
    for (uint32_t steps = 0; mt_sweep_down(graph->live, &sweep); steps += MT_SWEEP_BLOCKS) {
        for (uint32_t i = 0; i < sweep.count; i++) {
            count.owner = sweep.blocks[i];
            if (claim(graph, &count.owner, MT_MAY_BE_OWNER, MT_REACHED)) {
                add_to_tally(&count, &count.owner, MT_LEAK_DIRECT);
                mt_cycles_begin_owner(&cycles, &count.owner);
                spread_from(graph, &count.owner);
            } else if (claim(graph, &count.owner, MT_REACHED_INSIDE, MT_REACHED)) {
                add_to_tally(&count, &count.owner, MT_LEAK_INTERIOR);
            }
        }
        mt_deadline_step(graph->live->deadline, steps);
    }
    graph->spread = (MtSpread){ .open = 0 };
    return count.is_whole;
}
