/* What a sampled block stands for. A block is sampled when one of its bytes, or the one after
 * them, is; the gaps between sampled bytes are exponential. So its weight, the inverse of its
 * chance, is 1 / (1 - exp(-(size + 1) / mean_gap)). */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MT_WEIGHT_ONE = 256 };

/* In 256ths, and at least one whole. A `mean_gap_bytes` of 0 means that every block is taken. */
uint64_t mt_weight(size_t size, uint32_t mean_gap_bytes);
