/* Serves files to viewers, a piece at a time: snapshots, the results of their requests about
 * processes, and the ELF modules of traced or inspected processes. */
#pragma once

#include "collector/encode/sink.h"
#include "common/record.h"

typedef struct MtCollector MtCollector;

void mt_file_transfer_answer(MtCollector *collector, MtSink *sink, bool is_trusted,
                             const MtRecord *request);
