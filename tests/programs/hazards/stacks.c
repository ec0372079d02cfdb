/* Stacks that are small, foreign, deep or damaged. Link with -z now: binding takes much stack. */
#include "tests/programs/hazards/hazard.h"

#include <alloca.h>
#include <setjmp.h>

/* Calls `function` with `top` as its stack, as a coroutine library does, with no way back that an
 * unwinder could see. */
void call_on_stack(void (*function)(void), void *top);

#if defined(__x86_64__)
#define SWITCH \
    "push %rbx; mov %rsp, %rbx; mov %rsi, %rsp; call *%rdi; mov %rbx, %rsp; pop %rbx; ret"
#elif defined(__i386__)
#define SWITCH \
    "push %esi; mov %esp, %esi; mov 12(%esi), %esp; call *8(%esi); mov %esi, %esp; pop %esi; ret"
#elif defined(__aarch64__)
#define SWITCH                                                                 \
    "stp x19, x30, [sp, -16]!; mov x19, sp; mov sp, x1; blr x0; mov sp, x19; " \
    "ldp x19, x30, [sp], 16; ret"
#elif defined(__arm__)
#define SWITCH "push {r4, lr}; mov r4, sp; mov sp, r1; blx r0; mov sp, r4; pop {r4, pc}"
#else
#ifdef __mips64
#define MOVE_WORD "d"
#else
#define MOVE_WORD "w"
#endif
#define SWITCH                                                                             \
    "s" MOVE_WORD " $31, 32($5); s" MOVE_WORD " $sp, 40($5); move $sp, $5; move $25, $4; " \
    "jalr $25; l" MOVE_WORD " $31, 32($sp); l" MOVE_WORD " $sp, 40($sp); jr $31"
#endif
__asm__(
    ".text; .balign 4; .globl call_on_stack; .type call_on_stack, %function; call_on_stack: " SWITCH
    "; .size call_on_stack, . - call_on_stack");

enum { STACK_PAGES = 64, PAINT = 0xa5, MEASURED_BYTES = 16 << 10 };

static size_t stack_bytes(void)
{
    return (size_t)STACK_PAGES * getpagesize();
}

/* With a guard page at both ends. */
static char *new_stack(void)
{
    char *stack = (char *)map_pages(STACK_PAGES + 2) + getpagesize();
    mprotect(stack - getpagesize(), 1, PROT_NONE);
    mprotect(stack + stack_bytes(), 1, PROT_NONE);
    return stack;
}

static void run_thread_on(char *stack, void *(*function)(void *))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, stack_bytes());
    pthread_t thread;
    EXPECT(pthread_create(&thread, &attributes, function, stack) == 0);
    join_thread(thread);
}

static PluginFunction *plugin;
static void *library;

/* The thread, the plugin and every address here are new to the shim. */
OWN_FRAME static void call_hooks(void)
{
    keep(malloc(100));
    free(keep(realloc(keep(calloc(1, 10)), 200)));
    plugin(40);
    munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
    keep(NULL);
}

OWN_FRAME static void call_hooks_with(char *bottom, size_t bytes_left)
{
    char here;
    keep(alloca((size_t)(&here - bottom) - bytes_left));
    call_hooks();
    keep(NULL);
}

static void *run_near_guard(void *stack)
{
    call_hooks_with(stack, 2048);
    return NULL;
}

CASE(near_guard)
{
    plugin = load_function(arguments[0], "plugin_allocate", &library);
    run_thread_on(new_stack(), run_near_guard);
}

static long used_bytes[2];

/* Before and after the shim has learnt these frames. */
static void *run_measured(void *stack)
{
    for (volatile size_t round = 0; round < COUNT(used_bytes); round++) {
        memset(stack, PAINT, MEASURED_BYTES);
        call_hooks_with(stack, MEASURED_BYTES);
        const uint8_t *lowest = stack;
        while (*lowest == PAINT)
            lowest++;
        used_bytes[round] = (const uint8_t *)stack + MEASURED_BYTES - lowest;
    }
    return NULL;
}

CASE(measure)
{
    plugin = load_function(arguments[0], "plugin_allocate", &library);
    run_thread_on(new_stack(), run_measured);
    report_figure("first", used_bytes[0]);
    report_figure("again", used_bytes[1]);
}

LEAKER(leak, 10, 100)

OWN_FRAME static void on_signal_stack(int unused)
{
    leak();
    keep(&unused);
}

CASE(signal_stack)
{
    stack_t stack = { .ss_sp = new_stack(), .ss_size = stack_bytes() };
    struct sigaction action = { .sa_handler = on_signal_stack, .sa_flags = SA_ONSTACK };
    EXPECT(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
    raise(SIGUSR1);
    keep(NULL);
}

OWN_FRAME static void coroutine(void)
{
    leak();
    keep(NULL);
}

/* Random words, pointers into this stack and just past it, and addresses in code. */
CASE(junk)
{
    srandom(1);
    for (int round = 0; round < 50; round++) {
        char *stack = new_stack();
        char *top = stack + stack_bytes() - 64 - (size_t)(round % 10) * 512;
        for (uintptr_t *word = (void *)(top - 4096); (char *)word < stack + stack_bytes(); word++) {
            const uintptr_t bases[] = { (uintptr_t)random() * 4099, (uintptr_t)word,
                                        (uintptr_t)call_hooks, (uintptr_t)qsort,
                                        (uintptr_t)__builtin_return_address(0) };
            *word = bases[random() % COUNT(bases)] + (random() % 2 ? 0 : random() % 8192);
        }
        call_on_stack(coroutine, top);
        munmap(stack, stack_bytes());
    }
}

static jmp_buf escape;

OWN_FRAME static void descend(int depth, bool jumps) /* NOLINT(misc-no-recursion) */
{
    if (depth > 1) {
        descend(depth - 1, jumps);
    } else {
        leak();
        if (jumps)
            longjmp(escape, 1);
    }
    keep(NULL);
}

OWN_FRAME static void after_leaving(void)
{
    descend(3, false);
    keep(NULL);
}

CASE(jump)
{
    if (!setjmp(escape))
        descend(20, true);
    after_leaving();
    keep(NULL);
}

CASE(recurse)
{
    descend(5000, false);
    after_leaving();
    keep(NULL);
}

MAIN({ "near-guard", near_guard }, { "measure", measure }, { "signal-stack", signal_stack },
     { "junk", junk }, { "jump", jump }, { "recurse", recurse })
