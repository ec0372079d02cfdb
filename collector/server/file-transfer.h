/* Serves files to viewers, a piece at a time: snapshots, and the ELF modules of traced processes.
 */
#pragma once

#include "collector/encode/sink.h"
#include "common/record.h"

/* Other users' programs can name any path as a module, so only public files are served then. */
void mt_pieces_restrict(void);

void mt_pieces_answer(MtSink *sink, const MtRecord *request);
