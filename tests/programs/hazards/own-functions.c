/* Uses an allocator's own functions. The test links the library and defines its name. */
#include "tests/programs/program.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#if defined(JEMALLOC)
void *mallocx(size_t size, int flags);
void *rallocx(void *block, size_t size, int flags);
size_t xallocx(void *block, size_t size, size_t extra, int flags);
void dallocx(void *block, int flags);
void sdallocx(void *block, size_t size, int flags);
int mallctl(const char *name, void *old, size_t *old_size, void *value, size_t size);

#define ALLOCATE(size) mallocx(size, 0)
#define RESIZE(block, size) rallocx(block, size, 0)
#define FREE(block) dallocx(block, 0)
#define FREE_NAME "dallocx"

OWN_FRAME static void others(void)
{
    void *block = mallocx(100, 0);
    require(xallocx(block, 110, 0, 0) >= 110 && xallocx(block, 5000, 0, 0) < 5000);
    sdallocx(block, 110, 0);
}

static unsigned new_arena(void)
{
    unsigned arena;
    size_t size = sizeof arena;
    require(mallctl("arenas.create", &arena, &size, NULL, 0) == 0);
    return arena;
}

static void reset(unsigned arena)
{
    char name[64];
    snprintf(name, sizeof name, "arena.%u.reset", arena);
    require(mallctl(name, NULL, NULL, NULL, 0) == 0);
}

OWN_FRAME static void wholesale(void)
{
    const int no_cache = 1 << 8;
    unsigned doomed = new_arena(), spared = new_arena();
    for (size_t i = 1; i <= 1000; i++)
        keep(mallocx(i * 40, (int)(doomed + 1) << 20 | no_cache));
    static void *volatile held;
    held = mallocx(55, (int)(spared + 1) << 20 | no_cache);
    reset(doomed);
    keep(held);
}

static void reset_the_arena_of_malloc(void)
{
    unsigned usual, arena = new_arena();
    size_t size = sizeof usual;
    require(mallctl("thread.arena", &usual, &size, &arena, size) == 0);
    keep(malloc(1 << 20));
    require(mallctl("thread.arena", NULL, NULL, &usual, size) == 0);
    require(mallctl("thread.tcache.flush", NULL, NULL, NULL, 0) == 0);
    reset(arena);
}
#elif defined(TCMALLOC)
void *tc_malloc(size_t size);
void *tc_realloc(void *block, size_t size);
void tc_free(void *block);
void *tc_new(size_t size);
void tc_delete_sized(void *block, size_t size);
int tc_posix_memalign(void **out, size_t alignment, size_t size);

#define ALLOCATE tc_malloc
#define RESIZE tc_realloc
#define FREE tc_free
#define FREE_NAME "tc_free"

OWN_FRAME static void others(void)
{
    tc_delete_sized(tc_new(100), 100);
    void *block;
    require(tc_posix_memalign(&block, 64, 110) == 0);
    require(!tc_realloc(block, 0));
}
#elif defined(MIMALLOC)
void *mi_malloc(size_t size);
void *mi_realloc(void *block, size_t size);
void mi_free(void *block);
void *mi_new_n(size_t count, size_t size);
void *mi_heap_new(void);
void *mi_heap_set_default(void *heap);
void *mi_heap_malloc(void *heap, size_t size);
void *mi_heap_malloc_aligned(void *heap, size_t size, size_t alignment);
void *mi_heap_recalloc_aligned_at(void *heap, void *block, size_t count, size_t size,
                                  size_t alignment, size_t offset);
void mi_heap_destroy(void *heap);

#define ALLOCATE mi_malloc
#define RESIZE mi_realloc
#define FREE mi_free
#define FREE_NAME "mi_free"

OWN_FRAME static void others(void)
{
    char *block = mi_heap_recalloc_aligned_at(mi_heap_new(), mi_new_n(4, 25), 10, 11, 256, 16);
    require(((size_t)block + 16) % 256 == 0);
    mi_free(block);
}

OWN_FRAME static void wholesale(void)
{
    void *doomed = mi_heap_new();
    for (size_t i = 1; i <= 500; i++)
        keep(mi_heap_malloc_aligned(doomed, i * 40, 256));
    void *usual = mi_heap_set_default(doomed);
    LEAK(500, 100);
    mi_heap_set_default(usual);
    static void *volatile held;
    held = mi_heap_malloc(mi_heap_new(), 55);
    mi_heap_destroy(doomed);
    keep(held);
}
#else
/* It is built with prefixed.c, as a library or as a part of the program. */
void *je_mallocx(size_t size, int flags);
void *je_realloc(void *block, size_t size);
void je_free(void *block);

#define ALLOCATE(size) je_mallocx(size, 0)
#define RESIZE je_realloc
#define FREE je_free
#define FREE_NAME "je_free"
#endif

OWN_FRAME static void lose(void)
{
    for (int i = 0; i < 100; i++)
        keep(RESIZE(ALLOCATE(10), 1000));
}

OWN_FRAME static void give_back(void)
{
    FREE(ALLOCATE(20));
    void (*looked_up)(void *, int) = dlsym(RTLD_DEFAULT, FREE_NAME);
    looked_up(ALLOCATE(30), 0);
}

OWN_FRAME static void mix(void)
{
    FREE(keep(malloc(40)));
    free(ALLOCATE(50));
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "basics") == 0) {
            lose();
            give_back();
        } else if (strcmp(argv[i], "mix") == 0) {
            mix();
#if defined(JEMALLOC) || defined(TCMALLOC) || defined(MIMALLOC)
            others();
#endif
#if defined(JEMALLOC) || defined(MIMALLOC)
        } else if (strcmp(argv[i], "wholesale") == 0) {
            wholesale();
#endif
#ifdef JEMALLOC
        } else if (strcmp(argv[i], "thread-arena") == 0) {
            reset_the_arena_of_malloc();
#endif
        } else {
            return 2;
        }
    }
    return 0;
}
