/* The system calls that a scan's pause has made start again, and that may still be waiting. */
#pragma once

#include "collector/base/budget.h"

#define MT_WAIT_ENDLESS UINT64_MAX

/* Times are on the monotonic clock. */
typedef struct {
    uint64_t switches; /* How often the thread had gone to sleep. Another sleep is another call. */
    uint64_t began_us; /* The call began no later than this. */
    uint64_t ends_us;  /* When its timeout runs out, or 0 if that could not be read. */
    uint64_t restarted_us;
    uint32_t tid;
    int32_t timeout_result; /* What it returns then: 0 or a negative errno. */
} MtWait;

typedef MT_ARRAY(MtWait) MtWaits;
