/* Each function has known figures for each metric. No stdio, so that libc allocates nothing. */
#include "tests/programs/program.h"

#include <sys/mman.h>

enum { MAP_UNIT = 65536 }; /* A multiple of every page size. */

OWN_FRAME static void hoard(void)
{
    LEAK(100, 24);
}

OWN_FRAME static void churn(void)
{
    for (int i = 0; i < 1000; i++)
        free(keep(malloc(100)));
}

OWN_FRAME static void spike(void)
{
    void *blocks[10];
    for (int i = 0; i < 10; i++)
        blocks[i] = keep(calloc(4, 50000));
    for (int i = 0; i < 10; i++)
        free(blocks[i]);
}

OWN_FRAME static void grow(void)
{
    void *block = keep(NULL);
    for (size_t bytes = 1000; bytes <= 5000; bytes += 1000)
        block = keep(realloc(block, bytes));
}

OWN_FRAME static void map(void)
{
    void *area = mmap(NULL, 8 * MAP_UNIT, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(area != MAP_FAILED && munmap(area, 3 * MAP_UNIT) == 0);
}

int main(void)
{
    hoard();
    churn();
    spike();
    grow();
    map();
    return 5;
}
