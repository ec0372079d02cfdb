/* An input of fuzz-heap.c: this header, the spans of data and then of areas, and then lines. All
 * other memory is zeros. tests/programs/heaps/walker.c makes the seeds. */
#pragma once

#include <stdint.h>

enum { HEAP_LINE_BYTES = 32, MAX_HEAP_LINES = 4096 };

typedef struct {
    uint64_t break_start;
    uint8_t is_wide;
    uint8_t manner;
    uint8_t data_count;
    uint8_t area_count;
    uint32_t unused;
} HeapImage;

typedef struct {
    uint64_t start;
    uint64_t end;
} HeapSpan;

typedef struct {
    uint64_t address;
    uint8_t bytes[HEAP_LINE_BYTES];
} HeapLine;
