#include "tests/unwind/paths.h"

#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

MtAddress path_notes[32];
unsigned path_depth;

#ifdef __mips_soft_float
/* libc's own would save the registers of an FPU. */
static void *escape[5];
static OPAQUE _Noreturn void jump_to(void **place)
{
    __builtin_longjmp(place, 1);
}
/* In microMIPS, a function that calls setjmp saves every register with swm. */
#define CALLS_SETJMP __attribute__((nomicromips))
#undef setjmp
#define setjmp __builtin_setjmp
#define longjmp(place, value) jump_to(place)
#else
#define CALLS_SETJMP
static jmp_buf escape;
#endif
static volatile int one = 1, zero;

static OPAQUE void plain(void)
{
    NOTE();
    path_probe();
    KEEP(0);
}

static OPAQUE void stale_addresses(void)
{
    MtAddress junk[40];
    NOTE();
    for (unsigned i = 0; i < 40; i++)
        junk[i] = path_notes[i % path_depth];
    KEEP(junk);
    plain();
    KEEP(junk);
}

static OPAQUE void with_alloca(void)
{
    NOTE();
    void *block = alloca(100 * (size_t)one);
    KEEP(block);
    stale_addresses();
    KEEP(block);
}

static OPAQUE void alloca_in_loop(void)
{
    NOTE();
    for (int i = 0; i < 3 * one; i++)
        KEEP(alloca(48));
    with_alloca();
    KEEP(0);
}

static OPAQUE void large_frame(void)
{
    char buffer[70000];
    NOTE();
    KEEP(buffer);
    with_alloca();
    KEEP(buffer);
}

static OPAQUE void aligned_frame(void)
{
    _Alignas(64) char buffer[64];
    NOTE();
    KEEP(buffer);
    plain();
    KEEP(buffer);
}

static OPAQUE void aligned_with_alloca(void)
{
    _Alignas(64) char buffer[64];
    NOTE();
    KEEP(alloca(100 * (size_t)one));
    KEEP(buffer);
    plain();
    KEEP(buffer);
}

static OPAQUE int sum(int count, ...)
{
    va_list arguments;
    NOTE();
    va_start(arguments, count);
    KEEP(&arguments);
    plain();
    int total = 0;
    while (count--)
        total += va_arg(arguments, int);
    va_end(arguments);
    return total;
}

static OPAQUE void varargs(void)
{
    NOTE();
    KEEP(sum(10, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
}

static OPAQUE int early_return(int wanted, int other)
{
    if (__builtin_expect(!wanted, 1))
        return other;
    NOTE();
    plain();
    return other * one;
}

static OPAQUE void shrink_wrapped(void)
{
    NOTE();
    KEEP(early_return(one, zero));
}

static OPAQUE void probe_and_escape(void)
{
    NOTE();
    path_probe();
    if (one)
        longjmp(escape, 1);
}

static OPAQUE void endless_loop(void)
{
    char buffer[200];
    NOTE();
    for (;;) {
        KEEP(buffer);
        probe_and_escape();
    }
}

static OPAQUE _Noreturn void die(void)
{
    NOTE();
    path_probe();
    longjmp(escape, 1);
}

static OPAQUE void ends_in_noreturn(void)
{
    char buffer[72];
    NOTE();
    KEEP(buffer);
    if (one)
        die();
    KEEP(buffer);
}

static OPAQUE int dispatch(int choice)
{
    NOTE();
    switch (choice) {
    case 0:
        return rand();
    case 1:
        die();
    case 2:
        return abs(zero) + 7;
    case 3:
        return puts("three") + 1;
    case 4:
        return one * 9;
    case 5:
        return putchar('5') + 5;
    default:
        return -1;
    }
}

static OPAQUE void jump_table(void)
{
    NOTE();
    KEEP(dispatch(one));
}

static OPAQUE int compare(const void *a, const void *b)
{
    path_depth = 1; /* It can be called more than once. */
    NOTE();
    plain();
    return *(const int *)a - *(const int *)b;
}

static OPAQUE void through_qsort(void)
{
    int values[] = { 2, 1 };
    NOTE();
    qsort(values, 2, sizeof *values, compare);
    KEEP(values);
}

static OPAQUE void on_signal(int number)
{
    NOTE();
    plain();
    KEEP(number);
}

static OPAQUE void on_fault(int number)
{
    NOTE();
    path_probe();
    KEEP(number);
    longjmp(escape, 1);
}

static void handle(int number, void (*handler)(int), int flags)
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = flags | SA_NODEFER };
    sigaction(number, &action, NULL);
}

static OPAQUE void raise_with(int flags)
{
    NOTE();
    handle(SIGUSR1, on_signal, flags);
    KEEP(raise(SIGUSR1));
}

static void old_signal(void)
{
    raise_with(0);
}

static void rt_signal(void)
{
    raise_with(SA_SIGINFO);
}

static void signal_on_other_stack(void)
{
    static char memory[256 * 1024];
    sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof memory }, NULL);
    raise_with(SA_ONSTACK);
}

static OPAQUE int faulting_leaf(const int *pointer)
{
    NOTE();
    KEEP(0);
    return *pointer;
}

static OPAQUE void fault_in_leaf(void)
{
    NOTE();
    handle(SIGSEGV, on_fault, SA_SIGINFO);
    KEEP(faulting_leaf((const int *)((MtAddress)one * 16)));
}

static OPAQUE void *thread_main(void *argument)
{
    NOTE();
    with_alloca();
    return argument;
}

static void in_thread(void)
{
    pthread_t thread;
    if (!pthread_create(&thread, NULL, thread_main, NULL))
        pthread_join(thread, NULL);
}

#ifdef __GLIBC__
static void in_context(void)
{
    static char memory[256 * 1024];
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){ .ss_sp = memory, .ss_size = sizeof memory };
    inner.uc_link = &outer;
    makecontext(&inner, with_alloca, 0);
    swapcontext(&outer, &inner);
}
#endif

const Path paths[] = {
    { "plain", plain, false },
    { "stale-addresses", stale_addresses, false },
    { "alloca", with_alloca, false },
    { "alloca-in-loop", alloca_in_loop, false },
    { "large-frame", large_frame, false },
    { "aligned-frame", aligned_frame, false },
    { "aligned-with-alloca", aligned_with_alloca, false },
    { "varargs", varargs, false },
    { "shrink-wrapped", shrink_wrapped, false },
    { "endless-loop", endless_loop, false },
    { "noreturn", ends_in_noreturn, false },
    { "jump-table", jump_table, false },
    { "qsort", through_qsort, true },
    { "signal", old_signal, true },
    { "rt-signal", rt_signal, true },
    { "signal-on-other-stack", signal_on_other_stack, true },
    { "fault-in-leaf", fault_in_leaf, true },
#ifdef __GLIBC__
    { "context", in_context, false },
#endif
    /* Last, because under qemu-i386 a signal after this leaves us with that thread's TLS. */
    { "thread", in_thread, false },
};

const unsigned path_count = sizeof paths / sizeof *paths;

CALLS_SETJMP static void run_until_escape(const Path *path)
{
    if (!setjmp(escape))
        path->run();
}

void path_run(const Path *path)
{
    path_depth = 0;
    run_until_escape(path);
}
