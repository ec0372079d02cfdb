/* Aligned blocks and a reused one from calloc behave as they should. Keeps three blocks of 100
 * bytes. */
#include "tests/programs/program.h"

#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <string.h>

enum { SLOTS = 64 };

OWN_FRAME static void *allocate(unsigned way, size_t alignment, size_t size)
{
    void *block = NULL;
    if (way % 3 == 0)
        require(posix_memalign(&block, alignment, size) == 0);
    else
        block = way % 3 == 1 ? memalign(alignment, size) : aligned_alloc(alignment, size);
    require(keep(block) && (uintptr_t)keep(block) % alignment == 0);
    return block;
}

static void churn(void)
{
    unsigned char *blocks[SLOTS] = { 0 };
    size_t sizes[SLOTS] = { 0 };
    for (unsigned i = 0; i < 1000; i++) {
        unsigned slot = i * i / 7 % SLOTS;
        for (size_t at = 0; at < sizes[slot]; at++)
            require(blocks[slot][at] == slot);
        free(i % 5 ? blocks[slot] : keep(realloc(blocks[slot], sizes[slot] + 500)));
        sizes[slot] = i % 97 ? i * 37 % 3000 + 1 : 300000;
        blocks[slot] = memset(allocate(i, 8 << i % 11, sizes[slot]), (int)slot, sizes[slot]);
    }
    for (unsigned slot = 0; slot < SLOTS; slot++)
        free(blocks[slot]);
}

static void clear(void)
{
    char *reused = keep(calloc(1, 20001));
    for (size_t at = 0; at < 20001; at++)
        require(reused[at] == 0);
    free(reused);
}

int main(void)
{
    churn();
    clear();
    void *refused;
    require(posix_memalign(&refused, 2, 100) == EINVAL);
    volatile size_t too_much = SIZE_MAX - (1 << 20);
    require(posix_memalign(&refused, 4096, too_much) == ENOMEM);
    for (unsigned way = 0; way < 3; way++)
        allocate(way, 256, 100);
    return 0;
}
