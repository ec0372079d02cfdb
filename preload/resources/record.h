/* Sends one message about a descriptor, a thread or a segment. Both functions are safe in a signal
 * handler, are no cancellation points, and leave errno alone. They return false if nothing was
 * recorded. */
#pragma once

#include "common/ring.h"

bool mt_resource_record(MtMessageType type, uint32_t extra, uintptr_t address, size_t size);
bool mt_resource_record_with_stack(MtMessageType type, uint32_t extra, uintptr_t address,
                                   size_t size);
