/* The CRC-32 of zlib and of .gnu_debuglink. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Start with `crc` 0; pass the result back in to continue. */
uint32_t mt_crc32(uint32_t crc, const void *data, size_t size);
