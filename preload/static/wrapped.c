/* What libmemtrace.a has in place of the parts that need a dynamic loader. */
#include "preload/base/next.h"
#include "preload/base/resource-functions.h"
#include "preload/hooks/cxx.h"
#include "preload/hooks/libunwind.h"

MtNext mt_next;

#define DECLARE_REAL(name, arguments, role, kind) \
    extern MtWordFunction real_##name __asm__("__real_" #name);
#define LIST_REAL(name, arguments, role, kind) real_##name,

MT_RESOURCE_FUNCTIONS(DECLARE_REAL)
MtWordFunction *mt_next_resource[MT_RESOURCE_FUNCTION_COUNT] = { MT_RESOURCE_FUNCTIONS(LIST_REAL) };

/* configure.ac has the same list. Other functions, such as strdup and new, call these. */
#define WRAP(name)                                                         \
    extern __typeof__(*mt_next.name) real_##name __asm__("__real_" #name); \
    mt_next.name = real_##name

void mt_next_find(void)
{
    WRAP(malloc);
    WRAP(calloc);
    WRAP(realloc);
    WRAP(free);
    WRAP(memalign);
    WRAP(aligned_alloc);
    WRAP(posix_memalign);
    WRAP(valloc);
    WRAP(mmap);
    WRAP(munmap);
    WRAP(mremap);
    WRAP(syscall);
    WRAP(prctl);
    WRAP(clone);
    WRAP(_exit);
    WRAP(execve);
    WRAP(execv);
    WRAP(execvp);
    WRAP(execvpe);
    WRAP(fexecve);
    WRAP(raise);
    WRAP(kill);
#ifdef __GLIBC__
    WRAP(mmap64);
    WRAP(pvalloc);
#endif
}

void mt_cxx_find_operators(void)
{
}

bool mt_libunwind_load(void)
{
    return false;
}

bool mt_libunwind_is_loaded(void)
{
    return false;
}

uint32_t mt_libunwind_walk(MtThread *thread)
{
    (void)thread;
    return 0;
}
