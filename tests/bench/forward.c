/* A shim that only forwards calls: the least that any preloaded profiler costs. */
#include <dlfcn.h>
#include <stdlib.h>

/* glibc's dlsym() allocates nothing when it succeeds, from 2.34 on. */
#define FORWARD(name, ...)              \
    static __typeof__(&(name)) next;    \
    if (!next)                          \
        next = dlsym(RTLD_NEXT, #name); \
    return next(__VA_ARGS__)

void *malloc(size_t size)
{
    FORWARD(malloc, size);
}

void *calloc(size_t nmemb, size_t size)
{
    FORWARD(calloc, nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    FORWARD(realloc, ptr, size);
}

void free(void *ptr)
{
    FORWARD(free, ptr);
}
