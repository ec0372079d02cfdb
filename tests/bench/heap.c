/* Usage: heap COUNT LEAST MOST
 *
 * Allocates COUNT blocks of LEAST to MOST bytes, and keeps them in a list. Then it prints the
 * longest that one malloc took, in milliseconds, and waits for a signal. */
#include "tests/programs/program.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BLOCKS_PER_LOOK = 256 };

static void *volatile list;

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
    require(argc == 4);
    long count = strtol(argv[1], NULL, 10);
    long least = strtol(argv[2], NULL, 10);
    long choices = strtol(argv[3], NULL, 10) - least + 1;
    require(least >= (long)sizeof(void *) && choices > 0);
    double longest_ms = 0;
    double before_ms = now_ms();
    for (long i = 0; i < count; i++) {
        void **block = malloc((size_t)(least + random() % choices));
        require(block != NULL);
        *block = list;
        list = block;
        if (i % BLOCKS_PER_LOOK)
            continue;
        double after_ms = now_ms();
        longest_ms = after_ms - before_ms > longest_ms ? after_ms - before_ms : longest_ms;
        before_ms = after_ms;
    }
    fprintf(stderr, "%.0f ms\n", longest_ms);
    pause();
    return 0;
}
