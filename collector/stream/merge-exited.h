/* Keeps the collector's memory flat under thousands of short processes, by merging all but the
 * latest exited ones into one sum for each executable. */
#pragma once

#include "collector/stream/sources.h"

/* A process that has changed in `unsent_epoch` or later is spared, since a viewer has yet to get
 * it, unless too many are waiting. */
void mt_merge_exited(const MtSources *sources, uint32_t unsent_epoch);
