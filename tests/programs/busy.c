/* A daemon with 200 busy call sites, of which one leaks: 64 bytes a second, on a list.
 * Usage: busy SECONDS */
#include "tests/programs/program.h"

#include <stdio.h>
#include <time.h>

enum { SITES = 200, ROUNDS_PER_SECOND = 100, SLOTS = 1024, LEAK_BYTES = 64 };

typedef enum { RAMP, CACHE, SLOW_CACHE, SAWTOOTH, STEP, NOISE, TEMPORARY, SHAPES } Shape;

typedef struct {
    void *slots[SLOTS];
    unsigned count;
} Site;

static Site sites[SITES];

OWN_FRAME static void *allocate_below(unsigned path, size_t bytes);

/* The bits of a site's number choose its path through these two, so each has its own stack. */
OWN_FRAME static void *go_left(unsigned path, size_t bytes)
{
    return keep(allocate_below(path, bytes));
}

OWN_FRAME static void *go_right(unsigned path, size_t bytes)
{
    return keep(allocate_below(path, bytes));
}

OWN_FRAME static void *allocate_below(unsigned path, size_t bytes)
{
    if (path == 1)
        return keep(malloc(bytes));
    return keep(path % 2 ? go_left(path / 2, bytes) : go_right(path / 2, bytes));
}

/* Brings a site to `count` blocks, after it has replaced one. */
OWN_FRAME static void hold(unsigned number, unsigned count)
{
    Site *site = &sites[number];
    count = count < SLOTS ? count : SLOTS;
    for (unsigned goal = site->count + 1; site->count < (count > goal ? count : goal);) {
        if (site->count == SLOTS)
            break;
        site->slots[site->count++] = allocate_below(256 + number, 100 + 7 * number);
    }
    while (site->count > count)
        free(site->slots[--site->count]);
}

/* `pace` is from 1 to 29, and spreads the sites of one shape over its time scales. */
static unsigned choose_count(Shape shape, unsigned pace, unsigned round, unsigned held)
{
    switch (shape) {
    case RAMP:
        return round < 20 * pace ? round : 20 * pace;
    case CACHE:
        return round / 4 < 18 * pace ? round / 4 : 18 * pace;
    case SLOW_CACHE: /* A key is new less and less often. */
        return held + ((unsigned)random() % (20 + 25 * pace) >= held);
    case SAWTOOTH:
        return round % (47 * pace) / 2;
    case STEP:
        return round > 97 * pace ? 300 : 10;
    case NOISE:
        return (held * (pace + 1) + (unsigned)random() % 400) / (pace + 2);
    default:
        return 0;
    }
}

OWN_FRAME static void remember_client(void)
{
    static void *clients;
    void **client = malloc(LEAK_BYTES);
    *client = clients;
    clients = keep(client);
}

int main(int argc, char **argv)
{
    require(argc == 2);
    unsigned rounds = (unsigned)atoi(argv[1]) * ROUNDS_PER_SECOND;
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (unsigned round = 0; round < rounds; round++) {
        for (unsigned number = 1; number < SITES; number++)
            hold(number,
                 choose_count(number % SHAPES, number / SHAPES + 1, round, sites[number].count));
        if (round % ROUNDS_PER_SECOND == 0)
            remember_client();
        if (round == 30 * ROUNDS_PER_SECOND) {
            puts("half a minute");
            fflush(stdout);
        }
        due.tv_nsec += 1000000000 / ROUNDS_PER_SECOND;
        due.tv_sec += due.tv_nsec / 1000000000;
        due.tv_nsec %= 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
    return 0;
}
