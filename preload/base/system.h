/* The shim's system calls. They bypass libc's wrappers, which are cancellation points and may be
 * hooked by another library, and they leave errno alone. docs/safety.md lists them all. */
#pragma once

#include "common/kernel.h"
#include "preload/base/compiler.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern MT_HIDDEN uintptr_t mt_page_bytes;

/* Set after start-up under MEMTRACE_SYSCALLS=none. Every call here then fails with -EPERM. */
extern MT_HIDDEN bool mt_syscalls_forbidden;

/* mt_syscall(number, arguments...) returns the result or a negative errno. Arguments that are left
 * out are 0. Most calls have at most three, and not passing the others keeps the shim small. */
long mt_syscall3(long a, long b, long c, long number);
long mt_syscall6(long a, long b, long c, long d, long e, long f, long number);
#define MT_SYSCALL_3(number, a, b, c, ...) mt_syscall3((long)(a), (long)(b), (long)(c), number)
#define MT_SYSCALL_6(number, ...) mt_syscall6(MT_SIX_WORDS(__VA_ARGS__), number)
#define MT_SYSCALL_FORM(number, a, b, c, d, e, f, form, ...) MT_SYSCALL_##form
#define mt_syscall(...) \
    MT_SYSCALL_FORM(__VA_ARGS__, 6, 6, 6, 3, 3, 3, 3, 0)(__VA_ARGS__, 0, 0, 0, 0)

/* Maps `fd` shared, or private zeros if it is -1; at `fixed` unless that is NULL. NULL on error. */
void *mt_map(void *fixed, size_t size, int fd);

/* Returns a descriptor or a negative errno. */
int mt_open_to_read(const char *path);

void mt_close(int fd);

/* Whether the word at `address` can be read, without risking a fault. */
bool mt_is_readable(uintptr_t address);

/* The soft and the hard limit of a resource, or zeros. */
typedef struct {
    uint64_t soft;
    uint64_t hard;
} MtResourceLimit;
MtResourceLimit mt_resource_limit(int resource);

/* Monotonic, and it wraps. */
uint32_t mt_now_ms(void);

void mt_futex_wake(_Atomic uint32_t *word);

/* Sleeps while `*word` is `value`. Returns false if it still is after `limit_ms`. */
bool mt_futex_wait(_Atomic uint32_t *word, uint32_t value, unsigned limit_ms);

/* Blocks every signal, libc's own included, until mt_signals_restore(). */
void mt_signals_block(sigset_t *saved);
void mt_signals_restore(const sigset_t *saved);

/* Whether the signal is neither caught nor ignored. */
bool mt_signal_has_default_action(int signal_number);

/* Discards a pending, blocked signal below 32 that the shim itself caused. */
void mt_signal_discard(int signal_number);

/* Writes "memtrace: LINE" to standard error for each line of `text`. */
void mt_say(const char *text);

/* The same for one line, which goes to syslog too if there is no terminal. */
void mt_say_and_log(const char *line);
