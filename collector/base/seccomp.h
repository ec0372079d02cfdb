/* Tells whether a thread's seccomp filters could kill it for a system call of our own ABI. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MT_MAX_FILTER_STEPS = 4096 };

/* An instruction of classic BPF. */
typedef struct {
    uint16_t code;
    uint8_t if_true;
    uint8_t if_false;
    uint32_t operand;
} MtFilterStep;

/* Whether the filter allows the call or fails it with an errno, whatever its arguments are. It may
 * say no of a filter that does. */
bool mt_filter_spares(const MtFilterStep *steps, size_t count, uint32_t number);

/* For a thread that we have stopped under ptrace. Returns the index of the first of the calls that
 * a filter does not spare, `count` if there is none, or -1 if the filters cannot be read. */
int mt_seccomp_find_fatal_call(uint32_t tid, const uint32_t *numbers, unsigned count);
