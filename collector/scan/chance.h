/* Decides which of a graph's suspects are pointers, and which hit a block by chance.
 *
 * Real pointers to the blocks of one site repeat a few offsets, and chance hits are spread evenly.
 * So suspects are grouped by their source, and by the site and offset that they point to. A group
 * is believed if the random words of its source would seldom make one as large. */
#pragma once

#include "collector/scan/graph.h"

/* Call it while the graph's pointers are still addresses. */
void mt_chance_prepare(MtGraph *graph);

/* Call it once all that the other pointers reach is marked. Sets each suspect's `is_believed`.
 * Returns false past the memory limit. */
bool mt_chance_judge(MtGraph *graph);
