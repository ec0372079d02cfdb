/* Brings a receiver that is new, or has missed events, to exact totals.
 *
 * It sends what has changed, a little at a time so that the queue stays small. More changes come
 * meanwhile, so pass follows pass until one fits in a single step. */
#pragma once

#include "collector/encode/sink.h"
#include "collector/stream/sources.h"

/* Queues the next part, right after a flush of the live stream. Returns true once all is exact. */
bool mt_catch_up(const MtSources *sources, MtSink *sink);
