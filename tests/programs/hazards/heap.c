/* Every way to allocate from C, and the odd cases. Build it with -fno-builtin. */
#include "tests/programs/hazards/hazard.h"

#include <malloc.h>

/* Not every libc has these. The shim supplies the last two. */
#pragma weak pvalloc
#ifndef __GLIBC__
void *pvalloc(size_t size);
#endif
void free_sized(void *block, size_t size) __attribute__((weak));
void free_aligned_sized(void *block, size_t alignment, size_t size) __attribute__((weak));

#define BY(name, alignment, expression)                       \
    OWN_FRAME static void *by_##name(void)                    \
    {                                                         \
        void *block = NULL;                                   \
        expression;                                           \
        EXPECT(block && (uintptr_t)block % (alignment) == 0); \
        return block;                                         \
    }

/* clang-format off */
BY(malloc, 8, block = malloc(101))
BY(calloc, 8, block = calloc(2, 51))
BY(realloc, 8, block = realloc(NULL, 103))
BY(reallocarray, 8, block = reallocarray(NULL, 2, 52))
BY(memalign, 64, block = memalign(64, 105))
BY(posix_memalign, 64, EXPECT(posix_memalign(&block, 64, 106) == 0))
BY(aligned_alloc, 64, block = aligned_alloc(64, 128))
BY(valloc, 4096, block = valloc(108))
BY(pvalloc, 4096, block = pvalloc(109))
BY(strdup, 1, block = strdup("ten bytes"))
BY(strndup, 1, block = strndup("cut to five bytes", 4))

CASE(each)
/* clang-format on */
{
    void *blocks[] = { by_calloc(), by_realloc(), by_reallocarray(), by_memalign(),
                       by_valloc(), by_strdup(),  by_strndup(),      by_posix_memalign() };
    for (size_t i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);
    if (arguments[0])
        free(by_pvalloc());
    void *block = by_malloc();
    free_sized ? free_sized(block, 101) : free(block);
    block = by_aligned_alloc();
    free_aligned_sized ? free_aligned_sized(block, 64, 128) : free(block);
}

static void show(const char *call, const void *result)
{
    printf("%s: %s, errno %d\n", call, result ? "block" : "null", errno);
    errno = 0;
}

#define SHOW(call) show(#call, call)

OWN_FRAME static char *survivor(void)
{
    return keep(strdup("survivor"));
}

CASE(edges)
{
    volatile size_t huge = SIZE_MAX / 2 + 2;
    void *block = NULL;
    errno = 0;
    KEEPING_ERRNO(free(NULL));
    SHOW(block = malloc(0));
    free(block);
    SHOW(block = realloc(malloc(50), 0));
    free(block);

    char *old = survivor();
    SHOW(calloc(huge, 2));
    SHOW(malloc(huge));
    SHOW(realloc(keep(old), huge));
    SHOW(reallocarray(keep(old), huge, 2));
    printf("%d\n", posix_memalign(&block, 3, 8));
}

static void *_Atomic shared[64];

/* Blocks pass between threads, so one's release is another's next address. */
OWN_FRAME static void *shuffle(void *seed)
{
    unsigned state = (uintptr_t)seed;
    for (int i = 0; i < 10000; i++) {
        void *block = atomic_exchange(&shared[rand_r(&state) % COUNT(shared)], NULL);
        block = realloc(block, 1 + rand_r(&state) % 300);
        free(atomic_exchange(&shared[rand_r(&state) % COUNT(shared)], block));
    }
    return NULL;
}

CASE(one_arena)
{
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(shuffle, (void *)i);
    for (size_t i = 0; i < COUNT(threads); i++)
        join_thread(threads[i]);
    for (size_t i = 0; i < COUNT(shared); i++)
        free(shared[i]);
}

CASE(free_unseen)
{
    Dl_info libc;
    void *library;
    EXPECT(dladdr(dlsym(RTLD_NEXT, "qsort"), &libc));
    PluginFunction *unhooked = load_function(libc.dli_fname, "malloc", &library);
    free(unhooked(1 << 20));
    free(realloc(unhooked(1 << 20), 30));
}

LEAKER(leak, 1000, 1000)

CASE(grow)
{
    leak();
    keep(map_pages(2));
}

MAIN({ "each", each }, { "edges", edges }, { "one-arena", one_arena },
     { "free-unseen", free_unseen }, { "grow", grow })
