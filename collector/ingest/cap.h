/* Keeps the collector within its target of memory, without losing an event. It gives up, in order:
 * the slack in its tables, the outer frames of new stacks, and most blocks of the busiest sites. It
 * takes each from the process that has the most of it. */
#pragma once

#include "collector/model/process.h"

/* Call it before anything that may take memory. It is quick while there is room. */
void mt_cap_make_room(MtModel *model);

/* Call it after memory was refused. Returns whether it is worth asking again. */
bool mt_cap_force_room(MtModel *model);

/* The blocks of others may have taken the last bytes, and a process with no site yet would lose
 * every event. */
void mt_cap_make_room_for_newcomer(MtProcess *process);

/* Whether the process, which has all its blocks, is about to have only a sample. */
bool mt_cap_will_sample(const MtProcess *process);

/* Tells every shim how much of a new stack there is room for. Call it a few times a second, and
 * after this many nodes. */
enum { MT_CAP_CHECK_PERIOD = 256 };
void mt_cap_limit_stacks(MtModel *model);

/* The last eighth of the limit is kept for what has no coarser form. */
static inline bool mt_cap_has_room_for_stacks(void)
{
    return mt_budget_used() <= mt_budget_limit() / 8 * 7;
}

/* Notes for the report that a stack of the process was cut. Returns the node that stands for a
 * stack with no frames left. */
uint32_t mt_cap_note_cut(MtProcess *process);

/* Like mt_process_site(). But where there is no room for another site, blocks share one that has no
 * frames. */
uint32_t mt_cap_site(MtProcess *process, uint32_t node, uint16_t thread, MtSiteKind kind);
