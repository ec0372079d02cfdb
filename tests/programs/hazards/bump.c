/* An allocator that reuses only a tiny last block. It takes no lock, so a thread may stop anywhere
 * in it. With -DLOCKED it takes one, and maps its memory bit by bit while it holds that. */
#include "tests/programs/hazards/hazard.h"

#include <malloc.h>

enum { HEAP_BYTES = 128 << 20, STEP_BYTES = 256 << 10 };

static char heap[HEAP_BYTES] __attribute__((aligned(4096)));
static _Atomic size_t used;

#ifdef LOCKED
static void map_up_to(size_t end)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static size_t mapped;
    pthread_mutex_lock(&lock);
    for (; mapped < end; mapped += STEP_BYTES)
        EXPECT(mmap(&heap[mapped], STEP_BYTES, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
    pthread_mutex_unlock(&lock);
}
#else
#define map_up_to(end) ((void)0)
#endif

OWN_FRAME static void *take(size_t size)
{
    size_t taken = (size / 16 + 1) * 16;
    size_t start = atomic_fetch_add(&used, taken);
    EXPECT(start + taken < HEAP_BYTES / 2);
    map_up_to(start + taken);
    return &heap[start];
}

void *malloc(size_t size)
{
    return take(size);
}

void *calloc(size_t count, size_t size)
{
    return take(count * size);
}

void *realloc(void *old, size_t size)
{
    return old ? memmove(take(size), old, size) : take(size);
}

void free(void *block)
{
    size_t start = (size_t)((char *)block - heap);
    size_t end = start + 16;
    if (block)
        atomic_compare_exchange_strong(&used, &end, start);
}
