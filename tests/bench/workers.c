/* Usage: workers THREADS
 *
 * The threads share four million allocations. Each keeps a table of records, and replaces them at
 * random through calls of varying depth. */
#include "tests/programs/program.h"

#include <pthread.h>
#include <string.h>

enum { ALLOCATIONS = 4000000, MAX_THREADS = 64, RECORDS = 512 };

static long allocations_each;

OWN_FRAME static void *make_record(unsigned depth, size_t size) /* NOLINT(misc-no-recursion) */
{
    return keep(depth ? make_record(depth - 1, size) : memset(keep(malloc(size)), 1, size));
}

static void *work(void *seed)
{
    void *records[RECORDS] = { 0 };
    unsigned state = (unsigned)(size_t)seed;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of a random slot. */
    for (long i = 0; i < allocations_each; i++) {
        state = state * 1664525 + 1013904223;
        void **record = keep(&records[(state >> 8) % RECORDS]);
        free(*record);
        *record = make_record(state >> 29, 16 + (state >> 20) % 240);
    }
    for (int i = 0; i < RECORDS; i++)
        free(records[i]);
    return NULL;
}

int main(int argc, char **argv)
{
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    require(count > 0 && count <= MAX_THREADS);
    allocations_each = ALLOCATIONS / count;
    pthread_t threads[MAX_THREADS];
    for (long i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
