/* Divides a 64-bit number by a small one. On a 32-bit device, the / and % operators would link up
 * to 3 KiB of libgcc into the shim. */
#pragma once

#include <stdint.h>

/* Replaces `*value` by the quotient, and returns the remainder. */
unsigned mt_divide(uint64_t *value, uint16_t divisor);
