#include "collector/attach/sandbox.h"

#include "collector/base/seccomp.h"
#include "common/kernel.h"

#define CALL(name)               \
    {                            \
        SYS_##name, #name, false \
    }
#define VITAL_CALL(name)        \
    {                           \
        SYS_##name, #name, true \
    }

/* docs/safety.md has the shim's, and the keeper adds munmap. */
static const struct {
    uint32_t number;
    char name[16];
    bool must_work; /* Its failure would leave the process changed. */
} calls[] = {
    VITAL_CALL(close),
    VITAL_CALL(getpid),
    VITAL_CALL(gettid),
    VITAL_CALL(munmap),
    VITAL_CALL(restart_syscall),
    VITAL_CALL(rt_sigprocmask),
    CALL(futex),
    CALL(madvise),
    CALL(openat),
    CALL(ppoll),
    CALL(prctl),
    CALL(prlimit64),
    CALL(read),
    CALL(rt_sigaction),
    CALL(tgkill),
    CALL(waitid),
    { MT_SYS_CLOCK, "clock_gettime", false },
    { MT_SYS_MAP, "mmap", false },
#ifdef __i386__
    CALL(socketcall),
#else
    CALL(connect),
    CALL(getsockopt),
    CALL(recvmsg),
    CALL(sendto),
    CALL(setsockopt),
    CALL(socket),
#endif
};

enum { CALL_COUNT = sizeof calls / sizeof *calls };

static bool allows_calls(MtTarget *target, uint32_t tid)
{
    uint32_t numbers[CALL_COUNT];
    MtVerdict verdicts[CALL_COUNT];
    for (unsigned i = 0; i < CALL_COUNT; i++)
        numbers[i] = calls[i].number;
    mt_seccomp_judge(tid, numbers, CALL_COUNT, verdicts);
    for (unsigned i = 0; i < CALL_COUNT; i++) {
        if (verdicts[i] == MT_FILTER_UNREADABLE)
            return mt_target_fail(target, "it has a seccomp filter that might kill it. Reading "
                                          "the filter takes root and CONFIG_CHECKPOINT_RESTORE");
        if (verdicts[i] == MT_FILTER_MAY_KILL)
            return mt_target_fail(target, "its seccomp filter could kill it for calling %s",
                                  calls[i].name);
        if (verdicts[i] == MT_FILTER_MAY_FAIL && calls[i].must_work)
            return mt_target_fail(target, "its seccomp filter forbids calling %s", calls[i].name);
    }
    return true;
}

bool mt_sandbox_allows_shim(MtTarget *target, const MtTracees *tracees)
{
    for (uint32_t i = 0; i < tracees->count; i++) {
        const MtTracee *tracee = &tracees->items[i];
        /* It may have added one since it was last looked at. */
        if (tracee->state == MT_TRACEE_STOPPED && mt_thread_status_read(tracee->tid).has_filter &&
            !allows_calls(target, tracee->tid))
            return false;
    }
    return true;
}
