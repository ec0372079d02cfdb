/* The real functions behind the hooks: for each name, the definition that comes after the shim's in
 * the loader's search order. It may be libc's, or another allocator's. */
#pragma once

#include "preload/base/libc.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

/* Before version 1.2.4, musl makes this a macro. */
#undef mmap64

/* clang-format off */
#define MT_NEXT_FUNCTIONS(X)                                                \
    X(long, syscall, (long, ...))                                           \
    X(void *, mmap, (void *, size_t, int, int, int, ...))                   \
    X(void *, mmap64, (void *, size_t, int, int, int, ...))                 \
    X(int, munmap, (void *, size_t))                                        \
    X(void *, mremap, (void *, size_t, size_t, int, ...))                   \
    X(void *, malloc, (size_t))                                             \
    X(void *, calloc, (size_t, size_t))                                     \
    X(void *, realloc, (void *, size_t))                                    \
    X(void *, reallocarray, (void *, size_t, size_t))                       \
    X(void, free, (void *))                                                 \
    X(void *, memalign, (size_t, size_t))                                   \
    X(void *, aligned_alloc, (size_t, size_t))                              \
    X(int, posix_memalign, (void **, size_t, size_t))                       \
    X(void *, valloc, (size_t))                                             \
    X(void *, pvalloc, (size_t))                                            \
    X(char *, strdup, (const char *))                                       \
    X(char *, strndup, (const char *, size_t))                              \
    X(char *, getenv, (const char *))                                       \
    X(int, dlclose, (void *))                                               \
    X(int, prctl, (int, ...))                                               \
    X(int, __prctl_time64, (int, ...))                                      \
    X(int, pthread_setname_np, (pthread_t, const char *))                   \
    X(int, clone, (int (*)(void *), void *, int, void *, ...))              \
    X(int, daemon, (int, int))                                              \
    X(pid_t, _Fork, (void))                                                 \
    X(int, execve, (const char *, char *const *, char *const *))            \
    X(int, execv, (const char *, char *const *))                            \
    X(int, execvp, (const char *, char *const *))                           \
    X(int, execvpe, (const char *, char *const *, char *const *))           \
    X(int, fexecve, (int, char *const *, char *const *))                    \
    X(int, execveat, (int, const char *, char *const *, char *const *, int))\
    X(int, raise, (int))                                                    \
    X(int, kill, (pid_t, int))                                              \
    X(void, _exit, (int))
/* clang-format on */

typedef struct {
    MT_NEXT_FUNCTIONS(MT_POINTER_MEMBER)
} MtNext;

/* A member is NULL before mt_next_find(), and where this libc has no such function. */
extern MT_HIDDEN MtNext mt_next;

/* Also fills in mt_libc. Another library may have wrapped the loader's function that this calls,
 * and allocate there: the hooks must be serving from the bootstrap heap. */
void mt_next_find(void);

/* For a function that was missing at start-up. Before glibc 2.34, a plugin may bring libpthread,
 * librt or libdl with it. It may also bring its own version of a function that libc lacks. */
void *mt_next_find_later(const char *name);

/* The real function, or NULL. Do not keep the result, since its library may be unloaded. */
#define MT_NEXT_OR_LATER(name) \
    (mt_next.name ? mt_next.name : (__typeof__(mt_next.name))mt_next_find_later(#name))
