/* Divides a 64-bit number by a small one. On a 32-bit device, the / and % operators would link
 * libgcc's much larger routines into the shim. There it is slow, so keep it out of hot loops. */
#pragma once

#include <stdint.h>

/* Replaces `*value` by the quotient, and returns the remainder. */
unsigned mt_divide(uint64_t *value, uint16_t divisor);
