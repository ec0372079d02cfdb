/* A library for LD_PRELOAD that takes samples as the kernel would, but with a timer signal, for
 * walk-samples to unwind. It writes them to the file "samples", and a copy of the address space's
 * map to "maps". SAMPLER_US is the time between samples. */
#include "tests/unwind/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum { MAX_SAMPLES = 20000 };

static uintptr_t stack_end;
static struct itimerval timer;
static unsigned sample_count;
static int output;

static SampleHead head_of(const mcontext_t *m)
{
#if defined(__x86_64__)
    return (SampleHead){ m->gregs[REG_RIP], m->gregs[REG_RSP], .fp = { m->gregs[REG_RBP] } };
#elif defined(__i386__)
    return (SampleHead){ (uint32_t)m->gregs[REG_EIP], (uint32_t)m->gregs[REG_ESP],
                         .fp = { (uint32_t)m->gregs[REG_EBP] } };
#elif defined(__aarch64__)
    return (SampleHead){ m->pc, m->sp, { m->regs[29] }, .lr = m->regs[30] };
#elif defined(__arm__)
    return (SampleHead){ m->arm_pc, m->arm_sp, { m->arm_fp, m->arm_r7 }, .lr = m->arm_lr };
#else
    return (SampleHead){ (uintptr_t)m->pc,
                         (uintptr_t)m->gregs[29],
                         { (uintptr_t)m->gregs[30], (uintptr_t)m->gregs[17] },
                         .lr = (uintptr_t)m->gregs[31] };
#endif
}

static void take_sample(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    int saved_errno = errno;
    SampleHead head = head_of(&((ucontext_t *)context)->uc_mcontext);
    head.stack_bytes =
        stack_end - head.sp < SAMPLE_COPY_BYTES ? stack_end - head.sp : SAMPLE_COPY_BYTES;
    if (write(output, &head, sizeof head) < 0 ||
        write(output, (const void *)(uintptr_t)head.sp, head.stack_bytes) < 0)
        abort();
    if (++sample_count < MAX_SAMPLES)
        setitimer(ITIMER_REAL, &timer, NULL);
    errno = saved_errno;
}

__attribute__((constructor)) static void start(void)
{
    FILE *maps = fopen("/proc/self/maps", "r"), *copy = fopen("maps", "w");
    output = open("samples", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (!maps || !copy || output < 0)
        abort();
    char line[1024];
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);
        if ((uintptr_t)line - start < end - start)
            stack_end = end;
        fputs(line, copy);
    }
    fclose(maps);
    fclose(copy);

    const char *period = getenv("SAMPLER_US");
    timer.it_value.tv_usec = period ? strtol(period, NULL, 10) : 1000;
    struct sigaction action = { .sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART };
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &timer, NULL);
}
