/* What libmemtrace.a has in place of the parts that need a dynamic loader. */
#include "preload/base/next.h"
#include "preload/base/resource-functions.h"
#include "preload/hooks/cxx.h"
#include "preload/hooks/libunwind.h"

#include <dirent.h>
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

MtLibc mt_libc;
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

#define USE(name) mt_libc.name = (void *)(name)
#define USE_ROW(type, name, parameters) USE(name);

void mt_libc_find(void)
{
    MT_LIBC_THREAD_FUNCTIONS(USE_ROW)
    MT_LIBC_MEMORY_FUNCTIONS(USE_ROW)
    USE(__errno_location);
    USE(fileno);
    USE(dirfd);
    USE(pthread_atfork);
#ifdef __UCLIBC__
    extern void *stack_end __asm__("__libc_stack_end");
    mt_libc.kind = MT_LIBC_UCLIBC;
    mt_libc.__libc_stack_end = &stack_end;
#else
    extern unsigned long getauxval(unsigned long type);
    USE(getauxval);
    mt_libc.program_invocation_name = &program_invocation_name;
#endif
#if defined(__GLIBC__) && !defined(__UCLIBC__)
    extern void *free_hook __asm__("__free_hook") __attribute__((weak));
    mt_libc.kind = MT_LIBC_GLIBC;
    mt_libc.__free_hook = &free_hook;
    /* A static program is one module, so only the linker can vouch that this comes with malloc. It
     * refuses to mix glibc's allocator with another, but would mix musl's. */
    USE(malloc_usable_size);
#endif
#ifdef __GLIBC__
    USE(on_exit);
#else
    mt_libc.kind = MT_LIBC_MUSL;
    USE(atexit);
#endif
}

bool mt_libc_find_threads(void)
{
    return true;
}

void *mt_next_find_later(const char *name)
{
    (void)name;
    return NULL;
}

MtWordFunction *mt_next_find_resource_later(MtResourceFunction function)
{
    (void)function;
    return NULL;
}

void mt_next_find(void)
{
    mt_libc_find();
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
#endif
#if defined(__GLIBC__) && !defined(__UCLIBC__)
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
