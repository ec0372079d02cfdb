/* The real functions behind the hooks: for each name, the definition that comes after the shim's in
 * the loader's search order. It may be libc's, or another allocator's. */
#pragma once

#include "preload/base/compiler.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The offset that the symbol `mmap` takes, whatever macros the shim was built with. */
#if defined(__GLIBC__) || defined(__UCLIBC__)
typedef long MtMmapOffset;
#else
typedef int64_t MtMmapOffset;
#endif

/* clang-format off */
#define MT_NEXT_FUNCTIONS(X)                                                \
    X(long, syscall, (long, ...))                                           \
    X(void *, mmap, (void *, size_t, int, int, int, MtMmapOffset))          \
    X(void *, mmap64, (void *, size_t, int, int, int, int64_t))             \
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

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are types. */
#define MT_NEXT_MEMBER(type, name, parameters) type (*name) parameters;
/* clang-format on */

typedef struct {
    MT_NEXT_FUNCTIONS(MT_NEXT_MEMBER)
} MtNext;

/* A member is NULL before mt_next_find(), and where this libc has no such function. */
extern MT_HIDDEN MtNext mt_next;

/* Calls dlsym, which may allocate: the hooks must be serving from the bootstrap heap. */
void mt_next_find(void);

/* Keeps the program from finding the shim's failed lookups in dlerror(). */
void mt_next_forget_failures(void);
