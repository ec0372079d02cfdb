/* Usage: scribbler SEED. Allocates while it writes noise over the memory that it shares with the
 * collector, as a program with a wild pointer might. */
#include "tests/programs/program.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static uint32_t *find_ring(size_t *words)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    require(maps != NULL);
    uint32_t *ring = NULL;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        uintptr_t end = strtoull(rest + 1, NULL, 16);
        if (strstr(line, "memfd:memtrace") && end - start > 1 << 16) {
            ring = (uint32_t *)start;
            *words = (end - start) / sizeof *ring;
        }
    }
    fclose(maps);
    return ring;
}

int main(int argc, char **argv)
{
    size_t words = 0;
    uint32_t *ring = find_ring(&words);
    require(argc == 2 && ring);
    srandom((unsigned)strtoul(argv[1], NULL, 10));
    for (int round = 0; round < 20000; round++) {
        free(keep(realloc(malloc(100), 200)));
        /* Mostly the messages, and now and then the counters before them. */
        for (int i = 0; i < 50; i++)
            ring[(size_t)random() % words] = (uint32_t)random() >> (random() % 32);
        if (round % 500 == 0) {
            ring[(size_t)random() % 64] = (uint32_t)random();
            usleep(1000);
        }
    }
    puts("done");
    return 0;
}
