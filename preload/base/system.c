#include "preload/base/system.h"

#include "common/system-log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* From linux/futex.h, which a musl toolchain may lack. */
enum { FUTEX_WAIT = 0, FUTEX_WAKE = 1, FUTEX_CMP_REQUEUE_PRIVATE = 4 | 128 };

/* The kernel's signal set, which is smaller than libc's. */
enum { SIGNAL_SET_BYTES = _NSIG / 8 };

uintptr_t mt_page_bytes;
bool mt_syscalls_forbidden;

MT_NOINLINE long mt_syscall6(long a, long b, long c, long d, long e, long f, long number)
{
    return mt_syscalls_forbidden ? -EPERM : mt_kernel_call(a, b, c, d, e, f, number);
}

MT_NOINLINE long mt_syscall3(long a, long b, long c, long number)
{
    return mt_syscall6(a, b, c, 0, 0, 0, number);
}

void *mt_map(void *fixed, size_t size, int fd)
{
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    unsigned long address = (unsigned long)mt_syscall(
        MT_SYS_MAP, fixed, size, PROT_READ | PROT_WRITE, flags | (fixed ? MAP_FIXED : 0), fd);
    return address > -4096UL ? NULL : (void *)address;
}

int mt_open_to_read(const char *path)
{
    return (int)mt_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

void mt_close(int fd)
{
    mt_syscall(SYS_close, fd);
}

bool mt_is_readable(uintptr_t address)
{
    /* This futex call reads the word, or fails with EFAULT. It is told to move no waiters, so it
     * has no other effect. */
    uint32_t other = 0;
    long result =
        mt_syscall(SYS_futex, address & ~(uintptr_t)3, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &other, 0);
    return result >= 0 || result == -EAGAIN;
}

void mt_futex_wake(_Atomic uint32_t *word)
{
    mt_syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX);
}

MtResourceLimit mt_resource_limit(int resource)
{
    MtResourceLimit limit = { 0 };
    mt_syscall(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit;
}

uint32_t mt_now_ms(void)
{
    MtKernelTime now = { 0 };
    mt_syscall(MT_SYS_CLOCK, CLOCK_MONOTONIC, &now);
    return (uint32_t)now.seconds * 1000 + (uint32_t)now.fraction / 1000000;
}

bool mt_futex_wait(_Atomic uint32_t *word, uint32_t value, unsigned limit_ms)
{
    if (mt_syscalls_forbidden)
        return atomic_load(word) != value;
    /* The clock bounds the wait when signals keep interrupting it. */
    uint32_t start_ms = mt_now_ms();
    for (uint32_t waited_ms = 0; atomic_load(word) == value; waited_ms = mt_now_ms() - start_ms) {
        if (waited_ms >= limit_ms)
            return false;
        uint32_t left_ms = limit_ms - waited_ms;
        MtKernelTime left = { left_ms / 1000, left_ms % 1000 * 1000000L };
        long result = mt_syscall(SYS_futex, word, FUTEX_WAIT, value, &left);
        if (result < 0 && result != -EINTR)
            break;
    }
    return atomic_load(word) != value;
}

void mt_signals_block(sigset_t *saved)
{
    uint8_t all[SIGNAL_SET_BYTES];
    memset(all, 0xff, sizeof all);
    mt_syscall(SYS_rt_sigprocmask, SIG_SETMASK, all, saved, SIGNAL_SET_BYTES);
}

void mt_signals_restore(const sigset_t *saved)
{
    mt_syscall(SYS_rt_sigprocmask, SIG_SETMASK, saved, NULL, SIGNAL_SET_BYTES);
}

bool mt_signal_has_default_action(int signal_number)
{
    /* The handler, the flags, on some processors a restorer, and the mask. */
    unsigned long action[3 + SIGNAL_SET_BYTES / sizeof(long)] = { 0 };
    return mt_syscall(SYS_rt_sigaction, signal_number, NULL, action, SIGNAL_SET_BYTES) == 0 &&
           !action[MT_ARCH_HANDLER_WORD];
}

void mt_signal_discard(int signal_number)
{
    const unsigned long set[SIGNAL_SET_BYTES / sizeof(long)] = { 1UL << (signal_number - 1) };
    const MtKernelTime at_once = { 0 };
    mt_syscall(SYS_rt_sigtimedwait, set, NULL, &at_once, SIGNAL_SET_BYTES);
}

void mt_say(const char *text)
{
    sigset_t saved;
    mt_signals_block(&saved);
    while (*text) {
        size_t length = strcspn(text, "\n");
        struct iovec parts[] = { { "memtrace: ", 10 }, { (void *)text, length }, { "\n", 1 } };
        if (mt_syscall(SYS_writev, STDERR_FILENO, parts, 3) == -EPIPE)
            mt_signal_discard(SIGPIPE);
        text += length + (text[length] == '\n');
    }
    mt_signals_restore(&saved);
}

void mt_say_and_log(const char *line)
{
    mt_say(line);
    mt_system_log(line);
}
