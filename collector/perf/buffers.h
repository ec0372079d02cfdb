/* The kernel's ring buffers: one for each CPU, which all events share. */
#pragma once

#include "collector/perf/abi.h"
#include "common/cursor.h"

/* A list such as `0-3,6`. */
const char *mt_perf_online_cpus(void);
unsigned mt_perf_cpu_count(void);

/* How much of a stack a sample can copy without crowding them. */
uint32_t mt_perf_buffers_stack_bytes(void);

/* Does nothing if they are open. Returns a problem. */
const char *mt_perf_buffers_open(void);
void mt_perf_buffers_close(void);

/* Sends the records of the event `fd` to its CPU's buffer. */
bool mt_perf_buffers_connect(int fd, unsigned cpu);

/* `body` is good during the call. */
typedef void MtPerfVisitor(const MtPerfHeader *header, MtCursor body);

typedef enum { MT_BUFFERS_EMPTY, MT_BUFFERS_IN_USE, MT_BUFFERS_FILLING } MtBuffersState;

/* Visits what they hold at the time of the call, oldest first. Returns how it found them. */
MtBuffersState mt_perf_buffers_read(MtPerfVisitor *visit);
