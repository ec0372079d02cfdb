/* Writes who holds a process's blocks, and which blocks pin free memory. Each comes before the
 * record that completes it. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/model/process.h"

/* Returns the bytes that are on none of the paths that it has written. */
uint64_t mt_describe_holders(MtEncoder *encoder, uint32_t serial, const MtScanResult *scan);

void mt_describe_pins(MtEncoder *encoder, uint32_t serial, const MtResidency *residency);
