/* Keeps the tables of live blocks within the memory limit, by keeping only a sample of the blocks
 * of the sites that have the most. Other sites stay exact, unless the blocks are spread too evenly.
 * Keeps stacks and sites within the limit too, by having the shims cut new stacks short. */
#pragma once

#include "collector/model/process.h"

/* Call before the process's table has to grow. */
void mt_cap_make_room(MtProcess *process);

/* Leaves room for new stacks and processes, if the tables have taken it. */
void mt_cap_tend(MtModel *model);

/* Tells every shim how much of a new stack there is room for. Call it after this many nodes. */
enum { MT_CAP_CHECK_PERIOD = 256 };
void mt_cap_limit_stacks(MtModel *model);

/* Notes for the report that a stack of the process was cut. */
void mt_cap_note_cut(MtProcess *process);

/* Like mt_process_site(). But heap blocks for whose site there is no room share one that has no
 * frames. */
uint32_t mt_cap_site(MtProcess *process, uint32_t node, uint16_t thread, MtSiteKind kind);
