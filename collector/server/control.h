/* A collector's answers to `memtraced status`, `scan` and `mark`. */
#pragma once

#include "collector/server/collector.h"
#include "common/writer.h"

#define MT_CONTROL_ANSWER_START "collector: "

enum { MT_CONTROL_ANSWER_BYTES = 16 << 10 };

/* Does what is asked, and sends one packet of text. Its start, up to a comma, names the collector.
 */
void mt_control_answer(MtCollector *collector, int fd, const MtQuestion *question);

void mt_control_list_snapshots(MtWriter *text);
