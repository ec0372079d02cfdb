/* The addresses that a leak scan needs to know in this process, such as those of the shim's own
 * memory. The collector reads them from here. */
#pragma once

#include "common/mailbox.h"
#include "preload/base/compiler.h"

#include <stddef.h>

/* The arena lists its ranges in it, and the rest is filled in on joining a collector. */
extern MT_HIDDEN MtLandmarks mt_landmarks;

/* Notes memory that the shim has mapped for itself, which a scan must not search for pointers. */
void mt_landmarks_add_own(const void *memory, size_t size);
