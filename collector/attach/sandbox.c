#include "collector/attach/sandbox.h"

#include "collector/base/seccomp.h"
#include "common/kernel.h"

#define CALL(name)        \
    {                     \
        SYS_##name, #name \
    }

/* docs/safety.md has the shim's, and the keeper adds munmap. */
static const struct {
    uint32_t number;
    char name[16];
} calls[] = {
    CALL(close),
    CALL(futex),
    CALL(getpid),
    CALL(gettid),
    CALL(madvise),
    CALL(munmap),
    CALL(openat),
    CALL(ppoll),
    CALL(prctl),
    CALL(prlimit64),
    CALL(read),
    CALL(restart_syscall),
    CALL(rt_sigaction),
    CALL(rt_sigprocmask),
    CALL(tgkill),
    CALL(waitid),
    { MT_SYS_CLOCK, "clock_gettime" },
    { MT_SYS_MAP, "mmap" },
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

bool mt_sandbox_allows_shim(MtTarget *target, const MtTracees *tracees)
{
    uint32_t numbers[CALL_COUNT];
    for (unsigned i = 0; i < CALL_COUNT; i++)
        numbers[i] = calls[i].number;
    for (uint32_t i = 0; i < tracees->count; i++) {
        const MtTracee *tracee = &tracees->items[i];
        /* It may have added one since it was last looked at. */
        if (tracee->state != MT_TRACEE_STOPPED || !mt_thread_status_read(tracee->tid).has_filter)
            continue;
        int fatal = mt_seccomp_find_fatal_call(tracee->tid, numbers, CALL_COUNT);
        if (fatal < 0)
            return mt_target_fail(target, "it has a seccomp filter that might kill it. Reading "
                                          "the filter takes root and CONFIG_CHECKPOINT_RESTORE");
        if (fatal < CALL_COUNT)
            return mt_target_fail(target, "its seccomp filter could kill it for calling %s",
                                  calls[fatal].name);
    }
    return true;
}
