/* Usage: mixture [sizes|forks|stacks|both|pause|pool]
 *
 * sizes   Allocates through every function, keeps a part, and exits.
 * forks   Keeps many small blocks, and a child frees half of them.
 * stacks  Keeps one block under each of 16,384 stacks and a million bytes under another, says
 *         "ready" and waits.
 * both    The same, with the small blocks too.
 * pause   Allocates before, during and after memtrace_pause().
 * pool    Reports the blocks of a pool, and frees half of them. */
#include "preload/memtrace.h"
#include "tests/programs/program.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SMALL = 400000, DEPTH = 14 };

static void *small[SMALL];

OWN_FRAME static void keep_small(void)
{
    for (int i = 0; i < SMALL; i++)
        small[i] = keep(malloc(24));
}

OWN_FRAME static void keep_few(void)
{
    LEAK(7, 100);
}

OWN_FRAME static void keep_large(void)
{
    LEAK(4, 250000);
}

OWN_FRAME static void zeroed_and_freed(void)
{
    for (int i = 0; i < 200000; i++)
        free(keep(calloc(1, 100)));
}

/* Each block outlives the next allocation, so none is temporary. */
OWN_FRAME static void overlapping(void)
{
    void *previous = NULL;
    for (int i = 0; i < 200000; i++) {
        void *next = keep(malloc(i % 2 ? 8 : 200));
        free(previous);
        previous = next;
    }
    free(previous);
}

OWN_FRAME static void resized(void)
{
    for (int i = 0; i < 10000; i++) {
        char *block = NULL;
        for (size_t size = 16; size <= 4096; size *= 2)
            require((block = keep(realloc(block, size))) != NULL);
        if (i % 4)
            free(block);
    }
}

OWN_FRAME static void mapped(void)
{
    keep(mmap(NULL, 65536, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

OWN_FRAME static void branch(int depth) /* NOLINT(misc-no-recursion) */
{
    if (!depth) {
        LEAK(1, 16);
        return;
    }
    branch(depth - 1);
    branch(depth - 1);
    keep(NULL);
}

OWN_FRAME static void use_pool(void)
{
    static char *pool;
    pool = keep(malloc(3000));
    for (size_t at = 0; at < 3000; at += 30)
        memtrace_pool_alloc(&pool[at], 30);
    for (size_t at = 0; at < 3000; at += 60)
        memtrace_pool_free(&pool[at]);
    keep(pool);
}

static void fork_and_free_half(void)
{
    if (fork() == 0) {
        for (int i = 0; i < SMALL; i += 2)
            free(small[i]);
        exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    require(argc == 2);
    keep_few();
    if (strcmp(argv[1], "pause") == 0) {
        memtrace_pause();
        keep_large();
        memtrace_resume();
        resized();
    } else if (strcmp(argv[1], "pool") == 0) {
        use_pool();
    } else if (strcmp(argv[1], "stacks") == 0 || strcmp(argv[1], "both") == 0) {
        if (*argv[1] == 'b')
            keep_small();
        branch(DEPTH);
        keep_large();
        require(write(STDOUT_FILENO, "ready\n", 6) == 6);
        pause();
    } else if (strcmp(argv[1], "forks") == 0) {
        keep_small();
        fork_and_free_half();
    } else {
        keep_small();
        keep_large();
        zeroed_and_freed();
        overlapping();
        resized();
        mapped();
    }
    return 0;
}
