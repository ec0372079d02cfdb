/* Follows a graph's pointers from the roots, and sorts what they miss into classes. */
#pragma once

#include "collector/scan/graph.h"

/* Finds all that the roots lead to. The program must be stopped. Returns false past the deadline.
 */
bool mt_classify_reached(MtGraph *graph);

/* Counts the rest. Nothing can change a block that is not reached, so the program may run again.
 * Returns false if some blocks were left out for lack of memory. */
bool mt_classify_rest(MtGraph *graph, const MtProcess *process, MtTally *out, MtTally *cycle_edges);
