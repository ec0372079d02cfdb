/* The functions that make or release a descriptor, a thread or a System V segment, or move the
 * break. preload/resources has their hooks.
 *
 * In X(name, arguments, role, kind), `arguments` is 0, 3 for up to three words, or 4. The role
 * tells what to record, and the kind is the one that a new descriptor most likely has. */
#pragma once

#include "preload/base/compiler.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

/* Before version 1.2.4, musl makes these macros. */
#undef creat64
#undef fopen64
#undef mkostemp64
#undef mkostemps64
#undef mkstemp64
#undef mkstemps64
#undef open64
#undef openat64
#undef tmpfile64

/* clang-format off */

/* Every libc has these, so libmemtrace.a wraps them too. configure.ac reads the names from here. */
#define MT_WRAPPED_RESOURCE_FUNCTIONS(X)                      \
    X(open, 3, OPENS, FILE)                                   \
    X(openat, 4, OPENS, FILE)                                 \
    X(creat, 3, OPENS, FILE)                                  \
    X(mkstemp, 3, OPENS, FILE)                                \
    X(fopen, 3, OPENS_STREAM, FILE)                           \
    X(opendir, 3, OPENS_FOLDER, FILE)                         \
    X(socket, 3, OPENS, SOCKET)                               \
    X(accept, 3, OPENS, SOCKET)                               \
    X(accept4, 4, OPENS, SOCKET)                              \
    X(socketpair, 4, OPENS_PAIR_IN_FOURTH, SOCKET)            \
    X(pipe, 3, OPENS_PAIR_IN_FIRST, PIPE)                     \
    X(pipe2, 3, OPENS_PAIR_IN_FIRST, PIPE)                    \
    X(epoll_create, 3, OPENS, EVENT_SOURCE)                   \
    X(epoll_create1, 3, OPENS, EVENT_SOURCE)                  \
    X(eventfd, 3, OPENS, EVENT_SOURCE)                        \
    X(timerfd_create, 3, OPENS, EVENT_SOURCE)                 \
    X(inotify_init, 0, OPENS, EVENT_SOURCE)                   \
    X(inotify_init1, 3, OPENS, EVENT_SOURCE)                  \
    X(signalfd, 3, COPIES, EVENT_SOURCE)                      \
    X(dup, 3, COPIES, OTHER_DESCRIPTOR)                       \
    X(dup2, 3, COPIES, OTHER_DESCRIPTOR)                      \
    X(dup3, 3, COPIES, OTHER_DESCRIPTOR)                      \
    X(fcntl, 3, CONTROLS, OTHER_DESCRIPTOR)                   \
    X(recvmsg, 3, RECEIVES, OTHER_DESCRIPTOR)                 \
    X(close, 3, CLOSES, NONE)                                 \
    X(fclose, 3, CLOSES_STREAM, NONE)                         \
    X(closedir, 3, CLOSES_FOLDER, NONE)                       \
    X(pthread_create, OWN, OWN, NONE)                         \
    X(pthread_join, 3, JOINS, NONE)                           \
    X(pthread_tryjoin_np, 3, JOINS, NONE)                     \
    X(pthread_timedjoin_np, 3, JOINS, NONE)                   \
    X(pthread_detach, 3, DETACHES, NONE)                      \
    X(shmget, OWN, OWN, NONE)                                 \
    X(shmat, OWN, OWN, NONE)                                  \
    X(shmdt, OWN, OWN, NONE)                                  \
    X(shmctl, 3, CONTROLS_SEGMENT, NONE)                      \
    X(brk, OWN, OWN, NONE)                                    \
    X(sbrk, OWN, OWN, NONE)

#define MT_WRAPPED_GLIBC_RESOURCE_FUNCTIONS(X)                \
    X(open64, 3, OPENS, FILE)                                 \
    X(openat64, 4, OPENS, FILE)                               \
    X(creat64, 3, OPENS, FILE)                                \
    X(mkstemp64, 3, OPENS, FILE)                              \
    X(fopen64, 3, OPENS_STREAM, FILE)

/* Wrapping these would add much of libc to every static program, or fail to link with some. */
#define MT_SHARED_RESOURCE_FUNCTIONS(X)                       \
    X(mkostemp, 3, OPENS, FILE)                               \
    X(mkstemps, 3, OPENS, FILE)                               \
    X(mkostemps, 3, OPENS, FILE)                              \
    X(tmpfile, 0, OPENS_STREAM, FILE)                         \
    X(popen, 3, OPENS_STREAM, PIPE)                           \
    X(pclose, 3, CLOSES_STREAM, NONE)                         \
    X(posix_openpt, 3, OPENS, DEVICE)                         \
    X(memfd_create, 3, OPENS, MEMORY_FILE)                    \
    X(thrd_create, OWN, OWN, NONE)                            \
    X(thrd_join, 3, JOINS, NONE)                              \
    X(thrd_detach, 3, DETACHES, NONE)                         \
    X(__open_2, 3, OPENS, FILE)                               \
    X(__open64_2, 3, OPENS, FILE)                             \
    X(__openat_2, 3, OPENS, FILE)                             \
    X(__openat64_2, 3, OPENS, FILE)                           \
    X(mkostemp64, 3, OPENS, FILE)                             \
    X(mkstemps64, 3, OPENS, FILE)                             \
    X(mkostemps64, 3, OPENS, FILE)                            \
    X(tmpfile64, 0, OPENS_STREAM, FILE)                       \
    X(fcntl64, 3, CONTROLS, OTHER_DESCRIPTOR)                 \
    X(pthread_clockjoin_np, 4, JOINS, NONE)                   \
    X(shm_open, 3, OPENS, MEMORY_FILE)                        \
    X(mq_open, 4, OPENS, OTHER_DESCRIPTOR)

/* What a 32-bit program calls instead if its time_t has 64 bits. */
#if __SIZEOF_POINTER__ == 8
#define MT_TIME64_RESOURCE_FUNCTIONS(X)
#else
#define MT_TIME64_RESOURCE_FUNCTIONS(X)                       \
    X(__fcntl_time64, 3, CONTROLS, OTHER_DESCRIPTOR)          \
    X(__recvmsg64, 3, RECEIVES, OTHER_DESCRIPTOR)             \
    X(__shmctl64, 3, CONTROLS_SEGMENT, NONE)                  \
    X(__pthread_timedjoin_np64, 3, JOINS, NONE)               \
    X(__pthread_clockjoin_np64, 4, JOINS, NONE)               \
    X(__pthread_timedjoin_np_time64, 3, JOINS, NONE)
#endif

#if !MT_IS_LINKED_IN
#define MT_RESOURCE_FUNCTIONS(X)                              \
    MT_WRAPPED_RESOURCE_FUNCTIONS(X)                          \
    MT_WRAPPED_GLIBC_RESOURCE_FUNCTIONS(X)                    \
    MT_SHARED_RESOURCE_FUNCTIONS(X)                           \
    MT_TIME64_RESOURCE_FUNCTIONS(X)
#elif defined(__GLIBC__)
#define MT_RESOURCE_FUNCTIONS(X)                              \
    MT_WRAPPED_RESOURCE_FUNCTIONS(X)                          \
    MT_WRAPPED_GLIBC_RESOURCE_FUNCTIONS(X)
#else
#define MT_RESOURCE_FUNCTIONS MT_WRAPPED_RESOURCE_FUNCTIONS
#endif

#define MT_RESOURCE_FUNCTION_ID(name, arguments, role, kind) MT_FUNCTION_##name,
/* clang-format on */

typedef enum {
    MT_RESOURCE_FUNCTIONS(MT_RESOURCE_FUNCTION_ID) MT_RESOURCE_FUNCTION_COUNT
} MtResourceFunction;

/* On every ABI that the shim runs on, integers and pointers are passed and returned alike whether
 * or not a function is variadic, and a function ignores arguments that it does not take. */
typedef long MtWordFunction(long first, ...);

/* The definitions that come after the shim's. mt_next_find() fills this in, and leaves NULL where
 * this libc has no such function. */
extern MT_HIDDEN MtWordFunction *mt_next_resource[MT_RESOURCE_FUNCTION_COUNT];

/* The same as mt_next_find_later(). */
MtWordFunction *mt_next_find_resource_later(MtResourceFunction function);
