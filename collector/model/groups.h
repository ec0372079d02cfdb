/* Blocks that no hook saw: those of a process that is inspected, and those from before attaching.
 * They are known from the allocator's records alone, so their sites stand for a size and a class in
 * place of a stack. The table has either all of them or none. */
#pragma once

#include "collector/model/process.h"

/* `vtable` is an address in `module`, which is 0 for blocks that have no class. Returns MT_NO_SITE
 * past a limit. */
uint32_t mt_groups_site(MtProcess *process, MtMarker root, uint32_t size_group, uint16_t module,
                        uintptr_t vtable);

bool mt_site_is_group(const MtProcess *process, const MtSite *site);

/* Gives each group the figures that its row has, or none. What a group gains counts as live, but
 * not as allocated. */
void mt_groups_set_totals(MtProcess *process, const MtTally *totals);

/* Takes their blocks out of the table, and keeps their totals. Returns whether it had any. */
bool mt_groups_unlist(MtProcess *process);

/* Says what is known of them from now on. The first call starts the process's history. */
void mt_groups_set_state(MtProcess *process, MtGroupState state);
