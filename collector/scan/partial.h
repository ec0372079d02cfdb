/* What a scan does besides when the table lacks blocks, because of sampling or lost events. Memory
 * that it does not know is a root then, so it can miss leaks but never invent one. */
#pragma once

#include "collector/scan/live-blocks.h"

/* Releases the blocks whose release was certainly lost, since a later one has their place. A
 * pointer into the later one could otherwise be taken for theirs. */
void mt_partial_drop_overlapped(MtProcess *process, const MtLiveBlocks *live);

/* A leak stays one. So for each site of which the process's previous scan found more than `leaks`
 * has, that scan's rows replace these. Neither needs its index. */
void mt_partial_keep_earlier_leaks(const MtProcess *process, MtTally *leaks);
