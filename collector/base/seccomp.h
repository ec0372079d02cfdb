/* Tells what a thread's seccomp filters could do about a system call of our own ABI. */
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

typedef enum {
    MT_FILTER_ALLOWS,
    MT_FILTER_MAY_FAIL,
    MT_FILTER_MAY_KILL,
    MT_FILTER_UNREADABLE
} MtVerdict;

/* The worst that the filter can do to the call, whatever its arguments are. It errs towards worse.
 */
MtVerdict mt_filter_judge(const MtFilterStep *steps, size_t count, uint32_t number);

/* The same for all the filters of a thread that we have stopped under ptrace, and each of the
 * calls. */
void mt_seccomp_judge(uint32_t tid, const uint32_t *numbers, unsigned count, MtVerdict *out);
