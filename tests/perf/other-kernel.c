/* Preloaded into the collector, makes perf_event_open() behave as on another kernel. KERNEL is
 * `absent` for one without perf events, or `old` for one that has only what Linux 3.2 had. */
#include "collector/perf/abi.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refusal(const MtPerfAttr *attr)
{
    const char *kernel = getenv("KERNEL");
    if (kernel && strcmp(kernel, "absent") == 0)
        return ENOSYS;
    if (attr->register_mask || attr->stack_bytes)
        return E2BIG;
    if (attr->sample_type >= MT_WITH_RAW << 1 || attr->read_format & MT_READ_LOST ||
        attr->exclude_callchain_user)
        return EINVAL;
    return attr->type == MT_TYPE_SOFTWARE && attr->config >= MT_SOFTWARE_DUMMY ? ENOENT : 0;
}

long syscall(long number, ...) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    int error = number == SYS_perf_event_open ? refusal((const MtPerfAttr *)words[0]) : 0;
    if (error) {
        errno = error;
        return -1;
    }
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
