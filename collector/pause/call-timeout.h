/* Finds out for how long an interrupted call was prepared to wait. */
#pragma once

#include "collector/model/waits.h"
#include "collector/pause/interrupted-call.h"

typedef struct {
    uint64_t us; /* MT_WAIT_ENDLESS if it has none, and 0 if it cannot be read. */
    int result;  /* What the call returns when the time is up. */
} MtTimeout;

/* The thread must be stopped. A socket's timeout can be read from Linux 5.6 on. */
MtTimeout mt_call_timeout(const MtCall *call, uint32_t pid);
