/* Each case loses 100 blocks of 200 bytes, whose addresses stay behind in memory that live blocks
 * then reuse. "untouched" prints how much the RSS grows for large blocks that are never used. */
#include "tests/programs/program.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *volatile held[100];

/* Fills a block with pointers to a lost one, from `from` on, and frees it. */
OWN_FRAME static void lose(size_t bytes, size_t from)
{
    void *lost = calloc(1, 200);
    void **holder = calloc(1, bytes);
    for (size_t i = from / sizeof *holder; i < bytes / sizeof *holder; i++)
        holder[i] = lost;
    free(keep(holder));
}

static long resident_kib(void)
{
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    require(file && fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return pages * (getpagesize() / 1024);
}

static void leave_untouched(void)
{
    resident_kib();
    long before = resident_kib();
    for (int i = 0; i < 100; i++)
        held[i] = i % 2 ? malloc(100 << 10) : realloc(malloc(200 << 10), 400 << 10);
    printf("%ld\n", resident_kib() - before);
}

int main(int argc, char **argv)
{
    require(argc == 2);
    if (strcmp(argv[1], "untouched") == 0) {
        leave_untouched();
        return 0;
    }
    bool is_small = strcmp(argv[1], "small") == 0, is_grown = strcmp(argv[1], "grown") == 0;
    size_t bytes = is_small ? 96 : 20000;
    for (int i = 0; i < 100; i++) {
        char *start = is_grown ? strdup("kept") : NULL;
        lose(bytes, strcmp(argv[1], "far") == 0 ? bytes - 64 : 0);
        held[i] = is_grown ? realloc(start, bytes) : malloc(bytes);
        require(!is_grown || strcmp(held[i], "kept") == 0);
    }
    char stack[8192];
    keep(memset(stack, 0, sizeof stack));
    return 0;
}
