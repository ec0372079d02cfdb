/* A second preloaded library, of the kind that fakeroot and its like are. It finds the next
 * function on first use, and allocates as it does. */
#include "tests/programs/hazards/hazard.h"

#include <link.h>
#include <stdarg.h>

int wrapped_calls[3];
void *lookup_blocks[2];

/* The shim's own lookups come through here. */
OWN_FRAME static void allocate_in_lookup(void)
{
    for (size_t i = 0; i < COUNT(lookup_blocks); i++) {
        if (!lookup_blocks[i])
            lookup_blocks[i] = memset(calloc(1, 24), 'x', 20);
    }
}

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    wrapped_calls[0]++;
    free(keep(strdup(path)));
    return NEXT(open)(path, flags, mode);
}

void *mmap(void *hint, size_t size, int access, int flags, int fd, off_t offset)
{
    wrapped_calls[1]++;
    churn(1, 8);
    return keep(NEXT(mmap)(hint, size, access, flags, fd, offset));
}

int dl_iterate_phdr(int (*callback)(struct dl_phdr_info *, size_t, void *), void *data)
{
    wrapped_calls[2]++;
    allocate_in_lookup();
    return NEXT(dl_iterate_phdr)(callback, data);
}
