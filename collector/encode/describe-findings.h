/* Writes what the collector has worked out about a process: growth, marks, generations and scans.
 * `since` is as in describe.h, and the process's sites must have been sent. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/model/process.h"

void mt_describe_findings(MtEncoder *encoder, const MtProcess *process, uint32_t since);

/* `serial` is 0 for the marks of every process. */
void mt_describe_marks(MtEncoder *encoder, const MtMarks *marks, uint32_t serial, uint32_t since);

/* Only the leak scans, which are a part of those findings. */
void mt_describe_scans(MtEncoder *encoder, const MtProcess *process, uint32_t since);
