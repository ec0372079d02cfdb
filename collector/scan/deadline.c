#include "collector/scan/deadline.h"

#include "collector/base/clock.h"
#include "collector/ingest/registry.h"
#include "collector/server/join-socket.h"
#include "collector/stream/stream.h"

#include <time.h>

enum { READ_RINGS_US = 5000, SEND_CLOCK_US = 1000000 };

static uint64_t deadline_us;
static uint64_t rings_read_us;
static uint64_t clock_sent_us;
static uint32_t subject;

uint64_t mt_deadline_now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000 + (uint32_t)time.tv_nsec / 1000;
}

void mt_deadline_set_subject(uint32_t pid)
{
    subject = pid;
    rings_read_us = clock_sent_us = mt_deadline_now_us();
}

void mt_deadline_set(uint64_t at_us)
{
    deadline_us = at_us;
}

bool mt_deadline_breathe(void)
{
    uint64_t now_us = mt_deadline_now_us();
    if (subject && now_us - clock_sent_us >= SEND_CLOCK_US) {
        mt_stream_flush();
        mt_stream_send_clock();
        clock_sent_us = now_us;
    }
    if (subject && now_us - rings_read_us >= READ_RINGS_US) {
        mt_clock_update();
        mt_memory_set_loan_aside();
        mt_registry_read_rings();
        mt_reception_serve_during_scan(subject);
        mt_memory_resume_loan();
        rings_read_us = mt_deadline_now_us();
    }
    return !deadline_us || now_us < deadline_us;
}
