/* System calls without libc. They take the kernel's own structures, return a negative errno on
 * failure, leave errno alone, and are no cancellation points. */
#pragma once

#include "common/arch/arch.h"

#include <sys/syscall.h>

/* These are newer than the oldest headers that the device side builds with. */
enum {
    MT_SYS_CLONE3 = MT_ARCH_SYSCALL_BASE + 435,
    MT_SYS_CLOSE_RANGE = MT_ARCH_SYSCALL_BASE + 436,
    MT_PR_GET_CHILD_SUBREAPER = 37,
    MT_PR_SET_PTRACER = 0x59616d61,
};

/* musl has renamed the call that takes an MtKernelTime. */
#ifdef SYS_clock_gettime32
enum { MT_SYS_CLOCK = SYS_clock_gettime32 };
#else
enum { MT_SYS_CLOCK = SYS_clock_gettime };
#endif

/* For an offset of 0. */
#ifdef SYS_mmap2
enum { MT_SYS_MAP = SYS_mmap2 };
#else
enum { MT_SYS_MAP = SYS_mmap };
#endif

/* The timespec and the timeval of the original system calls, which every kernel has. */
typedef struct {
    long seconds;
    long fraction;
} MtKernelTime;

/* The number comes last so that the arguments are already where the kernel wants them. */
__attribute__((visibility("hidden"))) long mt_kernel_call(long a, long b, long c, long d, long e,
                                                          long f, long number);

#define MT_SIX_WORDS(a, b, c, d, e, f, ...) \
    (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)

/* mt_kernel(number, arguments...). Arguments that are left out are 0. */
#define mt_kernel(number, ...) mt_kernel_call(MT_SIX_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0), number)

/* mt_kernel_socket(name, arguments...), for the calls that i386 lacked before Linux 4.3. */
#ifdef __i386__
enum {
    MT_SOCKETCALL_socket = 1,
    MT_SOCKETCALL_bind = 2,
    MT_SOCKETCALL_connect = 3,
    MT_SOCKETCALL_listen = 4,
    MT_SOCKETCALL_sendto = 11,
    MT_SOCKETCALL_setsockopt = 14,
    MT_SOCKETCALL_getsockopt = 15,
    MT_SOCKETCALL_recvmsg = 17,
};
#define mt_kernel_socket(name, ...)                 \
    mt_kernel(SYS_socketcall, MT_SOCKETCALL_##name, \
              ((const long[]){ MT_SIX_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0) }))
#else
#define mt_kernel_socket(name, ...) mt_kernel(SYS_##name, __VA_ARGS__)
#endif
