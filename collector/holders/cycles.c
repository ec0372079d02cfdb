#include "collector/holders/cycles.h"

enum { MAX_EDGES = 256 };

void mt_cycles_begin_owner(MtCycles *cycles, const MtBlock *owner)
{
    cycles->owner = owner->address;
    cycles->sites[0] = (MtCycleSite){ .site = mt_birth_site(owner->birth) };
    cycles->count = 1;
}

/* Returns the count if it is not there. */
static unsigned find_site(const MtCycles *cycles, uint32_t site)
{
    unsigned position = 0;
    while (position < cycles->count && cycles->sites[position].site != site)
        position++;
    return position;
}

static void add_edge(const MtCycles *cycles, unsigned from, unsigned to)
{
    const MtTallyRow edge = { .kind = MT_ROW_CYCLE,
                              .site = cycles->sites[to].site,
                              .detail = cycles->sites[from].site,
                              .blocks = 1 };
    if (cycles->edges->rows.count < MAX_EDGES || mt_tally_find(cycles->edges, &edge))
        mt_tally_add(cycles->edges, &edge);
}

static void close_cycle(MtCycles *cycles, unsigned last)
{
    cycles->sites[last].has_closed = true;
    add_edge(cycles, last, 0);
    for (unsigned at = last; at && !cycles->sites[at].is_on_cycle; at = cycles->sites[at].from) {
        cycles->sites[at].is_on_cycle = true;
        add_edge(cycles, cycles->sites[at].from, at);
    }
}

void mt_cycles_add_pointer(MtCycles *cycles, uint32_t holder_site, const MtBlock *target,
                           bool is_new)
{
    if (!is_new && target->address != cycles->owner)
        return;
    unsigned from = find_site(cycles, holder_site);
    uint32_t site = mt_birth_site(target->birth);
    if (from == cycles->count)
        return;
    if (!is_new && !cycles->sites[from].has_closed)
        close_cycle(cycles, from);
    if (is_new && cycles->count < MT_MAX_CYCLE_SITES && find_site(cycles, site) == cycles->count)
        cycles->sites[cycles->count++] = (MtCycleSite){ .site = site, .from = (uint8_t)from };
}
