#include "collector/pause/deadline.h"

#include "collector/base/budget.h"

#include <time.h>

enum { MEANWHILE_US = 5000 };

uint64_t mt_deadline_now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000 + (uint32_t)time.tv_nsec / 1000;
}

bool mt_deadline_check(MtDeadline *deadline)
{
    uint64_t now_us = mt_deadline_now_us();
    if (deadline->meanwhile && now_us - deadline->worked_us >= MEANWHILE_US) {
        mt_budget_set_loan_aside();
        deadline->meanwhile(deadline->context, deadline->pid);
        mt_budget_resume_loan();
        deadline->worked_us = mt_deadline_now_us();
    }
    return !deadline->at_us || now_us < deadline->at_us;
}
