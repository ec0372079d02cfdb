/* Keeps a scan within its time, and the collector at work while it runs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

uint64_t mt_deadline_now_us(void);

/* Names the process that is being scanned, or 0. */
void mt_deadline_set_subject(uint32_t pid);

/* 0 lifts the limit. */
void mt_deadline_set(uint64_t at_us);

/* Call it every millisecond or so. It reads the rings when that is due, so no pointer into a
 * process's tables survives it. Returns false once the time is up. */
bool mt_deadline_breathe(void);

/* The same, for a loop of tiny steps. */
static inline bool mt_deadline_step(uint32_t step)
{
    return step % 8192 || mt_deadline_breathe();
}
