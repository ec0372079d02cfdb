/* Tells a leak scan where things are in this process. */
#pragma once

#include "common/mailbox.h"

#include <stddef.h>

/* For this image, after the modules are known. Returns the address to give the collector. */
uint64_t mt_landmarks_update(void);

/* Notes memory that the shim has mapped for itself. */
void mt_landmarks_add_own(const void *memory, size_t size);
