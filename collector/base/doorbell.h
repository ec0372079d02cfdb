/* The one thing that the collector sleeps on. Traced processes ring it through shared memory. A
 * futex cannot be polled, so sockets ring it too, through SIGIO, as do the signals of interest. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { MT_CLASSIC_SIGNALS = 32 }; /* Those below the real-time ones. */

/* Also takes over the process's signals. Returns 0 or a negative errno. */
int mt_doorbell_install(void);

/* While this is on, traced processes can tell a busy collector from one that is stopped or dead. */
void mt_doorbell_show_work(bool is_on);

/* To pass to traced processes. */
int mt_doorbell_fd(void);

/* Makes a socket non-blocking, and has it ring whenever it becomes ready. */
void mt_doorbell_watch(int fd);

/* Take this before looking for work, and pass it to mt_doorbell_wait(). */
uint32_t mt_doorbell_rings(void);
void mt_doorbell_wait(uint32_t rings, unsigned limit_ms);

/* Whether SIGIO, SIGCHLD, SIGTERM, SIGINT or SIGHUP has come since the last call for it. */
bool mt_doorbell_take_signal(int signal_number);

void mt_futex_wait_once(_Atomic uint32_t *word, uint32_t value, unsigned limit_ms);
void mt_futex_wake_all(_Atomic uint32_t *word);
