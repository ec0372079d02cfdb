/* Follows a graph's pointers from the roots, and sorts what they miss into classes. */
#pragma once

#include "collector/model/tally.h"
#include "collector/scan/graph.h"

/* Uses up the graph. A block that `still_live` no longer has is left out, unless that is NULL.
 * Returns false past the memory limit. */
bool mt_classify(MtGraph *graph, const MtBlocks *still_live, MtTally *out);
