/* Serves files to viewers, a piece at a time: snapshots, and the ELF modules of traced processes.
 */
#pragma once

#include "collector/encode/sink.h"
#include "common/record.h"

typedef struct MtCollector MtCollector;

void mt_file_transfer_answer(const MtCollector *collector, MtSink *sink, const MtRecord *request);
