/* The local socket on which processes ask to join. Abstract sockets have no permissions, so each
 * caller is admitted by its user id, or by the token that it inherited. */
#pragma once

#include "collector/server/options.h"

/* Borrows `options`. With `refuses_all`, every process is turned away with the latest notice. */
void mt_reception_init(const MtOptions *options, uint64_t token, bool refuses_all);

/* Takes over a listening socket. There can be two. */
void mt_reception_add_socket(int fd);

/* Answers whoever is there, without waiting. */
void mt_reception_serve(void);

/* The same in the middle of a scan of `pid`. Only descendants are admitted; other callers wait. */
void mt_reception_serve_during_scan(uint32_t pid);

/* Whether something is due that will not ring the doorbell. */
bool mt_reception_needs_polling(void);

/* Whether a process has connected and has not been answered yet. */
bool mt_reception_has_callers(void);

/* Whether a new run wants the output file of this finished one. It waits for the collector to go.
 */
bool mt_reception_is_superseded(void);
