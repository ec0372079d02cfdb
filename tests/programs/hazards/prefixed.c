/* Stands for a jemalloc that was built with a prefix, and so leaves malloc to libc. */
#include <stdalign.h>
#include <string.h>

void *je_mallocx(size_t size, int flags);
void *je_realloc(void *block, size_t size);
void je_free(void *block);

enum { SLOT_BYTES = 1024, SLOTS = 256 };

void *je_mallocx(size_t size, int flags)
{
    static alignas(16) char slots[SLOTS][SLOT_BYTES];
    static unsigned used;
    return !flags && size <= SLOT_BYTES && used < SLOTS ? slots[used++] : NULL;
}

void je_free(void *block)
{
    memset(block, 0, SLOT_BYTES);
}

/* These calls go through the loader, and so reach the hooks too. */
void *je_realloc(void *block, size_t size)
{
    void *moved = memcpy(je_mallocx(size, 0), block, SLOT_BYTES);
    je_free(block);
    return moved;
}
