/* The shim's system calls. They bypass libc's wrappers, which are cancellation points and may be
 * hooked by another library, and they leave errno alone. docs/safety.md lists them all. */
#pragma once

#include "preload/base/compiler.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

extern MT_HIDDEN uintptr_t mt_page_bytes;

/* Set after start-up under MEMTRACE_SYSCALLS=none. Every call here then fails with -EPERM. */
extern MT_HIDDEN bool mt_syscalls_forbidden;

/* Returns the result or a negative errno. */
long mt_syscall6(long number, long a, long b, long c, long d, long e, long f);
#define MT_SYSCALL_PADDED(number, a, b, c, d, e, f, ...) \
    mt_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define mt_syscall(...) MT_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* Maps `fd` shared, or private zeros if it is -1; at `fixed` unless that is NULL. NULL on error. */
void *mt_map(void *fixed, size_t size, int fd);

/* Returns a descriptor or a negative errno. */
int mt_open_to_read(const char *path);

/* Whether the word at `address` can be read, without risking a fault. */
bool mt_is_readable(uintptr_t address);

void mt_futex_wake(_Atomic uint32_t *word);

/* Sleeps while `*word` is `value`. Returns false if it still is after `limit_ms`. */
bool mt_futex_wait(_Atomic uint32_t *word, uint32_t value, unsigned limit_ms);

/* Blocks every signal, libc's own included, until mt_signals_restore(). */
void mt_signals_block(sigset_t *saved);
void mt_signals_restore(const sigset_t *saved);

/* Discards a pending, blocked signal that the shim itself caused. */
void mt_signal_discard(int signal_number);

/* Writes "memtrace: LINE" to standard error for each line of `text`. */
void mt_say(const char *text);

/* The same for one line, which goes to syslog too if there is no terminal. Changes errno. */
void mt_say_and_log(const char *line);
