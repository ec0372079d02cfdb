/* Usage: shapes exit|wait SHAPE...
 *
 * Builds each shape and then exits, or says "ready" and waits for SIGTERM. What a function named
 * lose_* allocates is unreachable, and what one named hold_* allocates is not. */
#include "tests/programs/leaks/scrub.h"
#include "tests/programs/program.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct Node {
    struct Node *next;
} Node;

static void *volatile held[8];
static __thread void *volatile held_by_thread;
static atomic_int threads_starting;

static inline __attribute__((always_inline)) Node *make_list(int count, size_t bytes)
{
    Node *head = NULL;
    for (; count > 0; count--) {
        Node *node = keep(calloc(1, bytes));
        node->next = head;
        head = node;
    }
    return keep(head);
}

OWN_FRAME static void lose_block(void)
{
    keep(strcpy(calloc(1, 40), "forty <b>\033[31m"));
}

OWN_FRAME static void lose_list(void)
{
    make_list(100, 48);
}

OWN_FRAME static void hold_list(void)
{
    held[0] = make_list(100, 56);
}

static inline __attribute__((always_inline)) Node *make_ring(void)
{
    Node *head = make_list(10, 64);
    Node *last = head;
    while (last->next)
        last = last->next;
    last->next = head;
    return keep(head);
}

OWN_FRAME static void lose_cycle(void)
{
    make_ring();
}

/* The owner is the newest block, and points to the middle of the cycle. */
OWN_FRAME static void lose_lasso(void)
{
    Node *ring = make_ring();
    Node *owner = calloc(1, 72);
    owner->next = ring->next->next;
    keep(owner);
}

OWN_FRAME static void hold_by_interior_pointer(void)
{
    held[1] = (char *)make_list(2, 200) + 50;
}

OWN_FRAME static void lose_with_freed_holder(void)
{
    void **holder = calloc(16, sizeof *holder);
    holder[8] = calloc(1, 80);
    free(keep(holder));
    keep(NULL);
}

OWN_FRAME static void hold_in_tls(void)
{
    pthread_key_t key;
    held_by_thread = calloc(1, 88);
    require(pthread_key_create(&key, NULL) == 0 && pthread_setspecific(key, calloc(1, 96)) == 0);
}

static void **map_arena(void)
{
    void **arena = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(arena != MAP_FAILED);
    return arena;
}

OWN_FRAME static void hold_in_arena(void)
{
    map_arena()[50000] = calloc(1, 160);
    keep(NULL);
}

OWN_FRAME static void hold_in_sealed_arena(void)
{
    void **arena = map_arena();
    arena[50000] = calloc(1, 104);
    require(mprotect(arena, 1 << 20, PROT_READ) == 0);
}

OWN_FRAME static void lose_with_arena(void)
{
    void **arena = map_arena();
    arena[50000] = calloc(1, 112);
    require(munmap(keep(arena), 1 << 20) == 0);
}

OWN_FRAME static void hold_in_kernel(void)
{
    int ends[2];
    struct epoll_event event = { .events = EPOLLIN, .data.ptr = calloc(1, 120) };
    require(pipe(ends) == 0 && epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, ends[0], &event) == 0);
}

static void sleep_forever(void)
{
    threads_starting--;
    for (;;)
        pause();
}

OWN_FRAME static void *hold_on_stack(void *unused)
{
    void *volatile block = calloc(1, 128);
    held_by_thread = calloc(1, 136);
    scrub();
    sleep_forever();
    return block ? unused : NULL;
}

OWN_FRAME static uintptr_t hold_disguised(void)
{
    return ~(uintptr_t)calloc(1, 144);
}

OWN_FRAME static void *spin_with_register(void *unused)
{
    uintptr_t block = hold_disguised();
    scrub();
    __asm__ volatile("" : "+r"(block));
    block = ~block;
    __asm__ volatile("" : "+r"(block));
    threads_starting--;
    for (;;)
        __asm__ volatile("" : "+r"(block));
    return unused;
}

OWN_FRAME static void lose_below_stack_pointer(void)
{
    void *volatile frame[4096] = { 0 };
    frame[0] = calloc(1, 152);
    keep((void *)frame);
}

OWN_FRAME static void *leave_dead_frame(void *unused)
{
    lose_below_stack_pointer();
    scrub();
    sleep_forever();
    return unused;
}

static void start_thread(void *(*function)(void *))
{
    pthread_t thread;
    threads_starting++;
    require(pthread_create(&thread, NULL, function, NULL) == 0);
    while (threads_starting)
        usleep(1000);
}

static const struct {
    const char *name;
    void (*functions[2])(void);
    void *(*thread)(void *);
} shapes[] = {
    { "block", .functions = { lose_block } },
    { "list", .functions = { lose_list, hold_list } },
    { "cycle", .functions = { lose_cycle, lose_lasso } },
    { "interior", .functions = { hold_by_interior_pointer } },
    { "freed", .functions = { lose_with_freed_holder } },
    { "tls", .functions = { hold_in_tls } },
    { "arena", .functions = { hold_in_arena, lose_with_arena } },
    { "sealed-arena", .functions = { hold_in_sealed_arena } },
    { "epoll", .functions = { hold_in_kernel } },
    { "stack", .thread = hold_on_stack },
    { "register", .thread = spin_with_register },
    { "dead-frame", .thread = leave_dead_frame },
};

OWN_FRAME static void build(const char *name)
{
    size_t i = 0;
    while (strcmp(shapes[i].name, name) != 0)
        require(++i < sizeof shapes / sizeof *shapes);
    if (shapes[i].thread)
        start_thread(shapes[i].thread);
    for (size_t step = 0; step < 2 && shapes[i].functions[step]; step++)
        shapes[i].functions[step]();
}

int main(int argc, char **argv)
{
    static sigset_t signals;
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* So that a number which happens to point into a block does not do so in every run. */
    held[2] = calloc(getpid() % 97 + 1, 1024);
    for (int i = 2; i < argc; i++) {
        build(argv[i]);
        scrub();
    }
    int number;
    if (strcmp(argv[1], "wait") == 0)
        require(write(STDOUT_FILENO, "ready\n", 6) == 6 && sigwait(&signals, &number) == 0);
    return 0;
}
