/* Usage: steady ROUNDS [marked]. Allocates 12 frames down, by 16 paths in turn, so that a walk can
 * seldom join the previous stack near its top. Prints this thread's CPU microseconds for each
 * round. With "marked" it takes each path a second time, from so deep that the shim must walk it,
 * and calls getppid() around every round, for an emulator's log. With "clock" for ROUNDS it only
 * prints the time in nanoseconds. */
#include "tests/programs/program.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

OWN_FRAME static void right(unsigned depth, unsigned path);

OWN_FRAME static void left(unsigned depth, unsigned path)
{
    if (!depth)
        free(keep(malloc(32)));
    else
        (path & 1 ? right : left)(depth - 1, path >> 1);
    keep(NULL);
}

OWN_FRAME static void right(unsigned depth, unsigned path)
{
    char buffer[24];
    left(depth, path);
    keep(buffer);
}

OWN_FRAME static void descend(unsigned depth, unsigned path)
{
    if (depth)
        descend(depth - 1, path);
    else
        left(9, path);
    keep(NULL);
}

OWN_FRAME static void run_marked(unsigned long rounds)
{
    for (unsigned long round = 0; getppid(), round < rounds; round++)
        descend(round % 2 * 64, round / 2 % 16);
}

static double run(unsigned long rounds)
{
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (unsigned long round = 0; round < rounds; round++)
        left(9, round % 16);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return ((end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3) / rounds;
}

int main(int argc, char **argv)
{
    require(argc == 2 || argc == 3);
    struct timespec now;
    if (strcmp(argv[1], "clock") == 0 && clock_gettime(CLOCK_MONOTONIC, &now) == 0) {
        printf("%lld\n", now.tv_sec * 1000000000LL + now.tv_nsec);
        return 0;
    }
    if (argc == 3) {
        run_marked(strtoul(argv[1], NULL, 10));
        return 0;
    }
    double best = 1e9;
    for (int repeat = 0; repeat < 5; repeat++) {
        double cost = run(strtoul(argv[1], NULL, 10));
        best = cost < best ? cost : best;
    }
    printf("%.1f\n", best);
    return 0;
}
