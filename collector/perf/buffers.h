/* The kernel's ring buffers: one for each CPU, which all events share. */
#pragma once

#include "collector/base/budget.h"
#include "collector/perf/abi.h"
#include "collector/perf/support.h"
#include "common/cursor.h"

typedef struct {
    uint8_t *map; /* A page of positions, then the records. */
    int fd;       /* An event that never runs, and only owns the buffer. */
    unsigned cpu;
    uint32_t head; /* Positions run on for ever. Only their low halves matter. */
    uint32_t tail;
    uint64_t next_time_ns;
} MtPerfBuffer;

typedef struct {
    MT_ARRAY(MtPerfBuffer) all;
    uint32_t data_bytes;
    size_t page_bytes;
} MtPerfBuffers;

/* A list such as `0-3,6`. */
const char *mt_perf_online_cpus(void);
unsigned mt_perf_cpu_count(void);

/* How much of a stack a sample can copy without crowding them. */
uint32_t mt_perf_buffers_stack_bytes(MtPerf *perf);

/* Does nothing if they are open. Returns a problem. */
const char *mt_perf_buffers_open(MtPerf *perf);
void mt_perf_buffers_close(MtPerf *perf);

/* Sends the records of the event `fd` to its CPU's buffer. */
bool mt_perf_buffers_connect(MtPerf *perf, int fd, unsigned cpu);

/* `body` is good during the call. */
typedef void MtPerfVisitor(MtPerf *perf, const MtPerfHeader *header, MtCursor body);

typedef enum { MT_BUFFERS_EMPTY, MT_BUFFERS_IN_USE, MT_BUFFERS_FILLING } MtBuffersState;

/* Visits what they hold at the time of the call, oldest first. Returns how it found them. */
MtBuffersState mt_perf_buffers_read(MtPerf *perf, MtPerfVisitor *visit);
