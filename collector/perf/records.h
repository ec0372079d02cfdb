/* Acts on the records that the kernel writes. */
#pragma once

#include "collector/perf/buffers.h"
#include "collector/perf/support.h"
#include "collector/perf/tracees.h"

/* Empties the buffers. */
MtBuffersState mt_perf_records_read(MtPerf *perf);

/* Acts on one record of `event`. `root` is that of its descriptor. */
void mt_perf_record_apply(MtPerf *perf, MtPerfEvent *event, uint32_t root,
                          const MtPerfHeader *header, MtCursor body);

/* Whether the kernel has dropped records in the last few seconds. */
bool mt_perf_records_were_lost(MtPerf *perf);
