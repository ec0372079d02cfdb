/* Why RSS is not the heap: what each resident page is for, and where the live blocks lie. */
#pragma once

#include "collector/scan/census.h"
#include "collector/scan/live-blocks.h"

/* Replaces the process's residency. `access` is NULL if it cannot be read directly. */
void mt_residency_measure(MtProcess *process, const MtLiveBlocks *live, MtAccess *access,
                          const MtLayout *layout, MtCensus *census);
