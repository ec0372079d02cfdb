/* What the shim needs of the C library that the program runs with.
 *
 * libmemtrace.so is linked with no library and names no symbol version, so that one file loads
 * under any libc for its ABI. It finds these functions at run time. None of them takes a structure
 * whose layout depends on the libc, or on the headers that the shim was compiled with. */
#pragma once

#include "preload/base/compiler.h"

#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <unistd.h>

/* These are all that the loader has to bind. */
#if !MT_IS_LINKED_IN
#pragma weak dl_iterate_phdr
#pragma weak environ
#endif

/* Room for any libc's pthread_attr_t. */
typedef union {
    pthread_attr_t attributes;
    long words[16];
} MtThreadAttributes;

/* clang-format off */

/* Before glibc 2.34, most of these are missing until the program loads libpthread. */
#define MT_LIBC_THREAD_FUNCTIONS(X)                                              \
    X(pthread_t, pthread_self, (void))                                           \
    X(int, pthread_key_create, (pthread_key_t *, void (*)(void *)))              \
    X(int, pthread_key_delete, (pthread_key_t))                                  \
    X(int, pthread_setspecific, (pthread_key_t, const void *))                   \
    X(int, pthread_attr_init, (pthread_attr_t *))                                \
    X(int, pthread_attr_destroy, (pthread_attr_t *))                             \
    X(int, pthread_attr_getdetachstate, (const pthread_attr_t *, int *))         \
    X(int, pthread_attr_getstack, (const pthread_attr_t *, void **, size_t *))   \
    X(int, pthread_attr_getstacksize, (const pthread_attr_t *, size_t *))

#define MT_LIBC_FUNCTIONS(X)                                                     \
    X(unsigned long, getauxval, (unsigned long))                                 \
    X(int *, __errno_location, (void))                                           \
    X(size_t, malloc_usable_size, (void *))                                      \
    X(int, fileno, (void *))                                                     \
    X(int, dirfd, (void *))                                                      \
    X(int, inet_pton, (int, const char *, void *))                               \
    X(int, on_exit, (void (*)(int, void *), void *))                             \
    X(int, atexit, (void (*)(void)))                                             \
    X(int, __register_atfork, (void (*)(void), void (*)(void), void (*)(void), void *)) \
    X(int, pthread_atfork, (void (*)(void), void (*)(void), void (*)(void)))

/* libc's versions suit the processor. */
#define MT_LIBC_MEMORY_FUNCTIONS(X)                                              \
    X(void *, memcpy, (void *, const void *, size_t))                            \
    X(void *, memset, (void *, int, size_t))                                     \
    X(int, memcmp, (const void *, const void *, size_t))

#define MT_LIBC_VARIABLES(X)                                                     \
    X(char *, program_invocation_name, )                                         \
    X(char, __libc_single_threaded, )                                            \
    X(void *, __libc_stack_end, )                                                \
    X(void *, __free_hook, )

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are types. */
#define MT_POINTER_MEMBER(type, name, parameters) type (*name) parameters;
#define MT_POINTER_NAME(type, name, parameters) #name "\0"
/* clang-format on */

typedef enum { MT_LIBC_OTHER, MT_LIBC_GLIBC, MT_LIBC_MUSL, MT_LIBC_UCLIBC } MtLibcKind;

typedef struct {
    MT_LIBC_THREAD_FUNCTIONS(MT_POINTER_MEMBER)
    MT_LIBC_FUNCTIONS(MT_POINTER_MEMBER)
    MT_LIBC_VARIABLES(MT_POINTER_MEMBER)
    MT_LIBC_MEMORY_FUNCTIONS(MT_POINTER_MEMBER)
    unsigned long capabilities; /* AT_HWCAP, by which an indirect function is chosen. */
    MtLibcKind kind;            /* A version that is too old counts as another libc. */
} MtLibc;

/* A pointer is NULL before mt_libc_find(), and where this libc has no such thing. */
extern MT_HIDDEN MtLibc mt_libc;

/* It may be called again, and from several threads. */
void mt_libc_find(void);

/* Whether all of MT_LIBC_THREAD_FUNCTIONS are there. Looks in libraries that were loaded later. */
bool mt_libc_find_threads(void);

/* pthread_self(), or 0 in a libc without threads. */
MT_INLINE pthread_t mt_libc_self(void)
{
    return mt_libc.pthread_self ? mt_libc.pthread_self() : (pthread_t)0;
}
