/* Usage: elder PEERS [WORD...]
 *
 * A daemon that has been running for a long time. It has PEERS peers in a list, each with a name,
 * and has lost a tenth as many notes. Two threads work in the heap all the time, and check their
 * blocks. Each SIGUSR1 adds a tenth of both, and SIGTERM ends it.
 *
 *   busy      The threads never rest.
 *   nameless  Peers have no names, and no notes are lost.
 *   uneven    Peers differ in size.
 *   steady    After the first SIGUSR1 it adds peers for ever.
 *   saved     Each SIGUSR1 also uses addresses of malloc and free that it saved as it started.
 *   mapping   It also has 4 MiB that it mapped itself, next to a third thread's stack.
 *   guarded   It has as much above a guard, where a stack might be. */
#include "tests/programs/program.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { PEER_BYTES = 48, NOTE_BYTES = 200, WORKERS = 2, SLOTS = 16, MAPPED_BYTES = 4 << 20 };
enum { GUARD_BYTES = 64 << 10 };

typedef struct Peer {
    struct Peer *next;
    char *name;
} Peer;

Peer *peers;
void *unhooked[100];

static char **words;
static void *(*volatile saved_malloc)(size_t);
static void (*volatile saved_free)(void *);

static bool has(const char *word)
{
    for (char **next = words; *next; next++) {
        if (strcmp(*next, word) == 0)
            return true;
    }
    return false;
}

OWN_FRAME static void add_peers(long count)
{
    const bool has_names = !has("nameless"), is_uneven = has("uneven");
    for (long i = 0; i < count; i++) {
        Peer *peer = calloc(1, PEER_BYTES + (is_uneven ? (size_t)i * 7 % 150 : 0)); /* The peer. */
        require(peer != NULL);
        *peer = (Peer){ peers, has_names ? strdup(&"a peer's name"[i % 4]) : NULL };
        peers = peer;
    }
}

OWN_FRAME static void lose_notes(long count)
{
    for (long i = 0; i < count && !has("nameless"); i++)
        keep(calloc(1, NOTE_BYTES));
}

OWN_FRAME static void use_saved_addresses(void)
{
    void *blocks[100];
    for (int i = 0; i < 100; i++) {
        blocks[i] = keep(malloc(3000));
        unhooked[i] = saved_malloc(700);
    }
    for (int i = 0; i < 100; i++)
        saved_free(blocks[i]);
}

static void *work(void *argument)
{
    unsigned char *slots[SLOTS] = { 0 };
    const bool rests = !has("busy");
    for (unsigned random = (unsigned)(size_t)argument;; random = random * 1664525 + 1013904223) {
        const unsigned slot = (random >> 8) % SLOTS;
        const size_t size = 300 + (random >> 16) % 1500;
        require(!slots[slot] || slots[slot][299] == slot);
        free(slots[slot]);
        require((slots[slot] = malloc(size)) != NULL);
        memset(slots[slot], (int)slot, size);
        if (rests)
            nanosleep(&(struct timespec){ .tv_nsec = 20000000 }, NULL);
    }
    return NULL;
}

static void *start_up(void *count)
{
    add_peers((long)count);
    lose_notes((long)count / 10);
    return NULL;
}

static char *map_and_fill(size_t size)
{
    return memset(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
                  size);
}

/* The stack is too large for any gap, so it comes to lie just below, and the kernel merges them. */
static void map_above_a_stack(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    require(pthread_attr_init(&attributes) == 0 &&
            pthread_attr_setstacksize(&attributes, MAPPED_BYTES) == 0);
    map_and_fill(MAPPED_BYTES);
    require(pthread_create(&thread, &attributes, work, NULL) == 0);
}

int main(int argc, char **argv)
{
    require(argc >= 2);
    const long count = strtol(argv[1], NULL, 10);
    words = &argv[2];
    saved_malloc = malloc;
    saved_free = free;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if (has("mapping"))
        map_above_a_stack();
    if (has("guarded"))
        require(mprotect(map_and_fill(GUARD_BYTES + MAPPED_BYTES), GUARD_BYTES, PROT_NONE) == 0);

    pthread_t thread;
    start_up((void *)(count / 2));
    require(pthread_create(&thread, NULL, start_up, (void *)(count / 2)) == 0);
    pthread_join(thread, NULL);
    for (size_t i = 0; i < WORKERS; i++)
        require(pthread_create(&thread, NULL, work, (void *)i) == 0);

    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("step 0");
    for (int step = 0;;) {
        const struct timespec pace = { .tv_nsec = 50000000 };
        const int number = sigtimedwait(&signals, NULL, step && has("steady") ? &pace : NULL);
        if (number == SIGTERM)
            return 0;
        add_peers(number == SIGUSR1 && !has("steady") ? count / 10 : 10);
        if (number != SIGUSR1)
            continue;
        lose_notes(count / 100);
        if (has("saved"))
            use_saved_addresses();
        printf("step %d\n", ++step);
    }
}
