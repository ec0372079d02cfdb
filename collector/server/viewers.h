/* Connections from viewers. Anyone can open one, so until its key is right a connection gets no
 * byte, a few seconds, and one of a few places. */
#pragma once

#include "common/session.h"

/* Returns false, with a notice, if it cannot. */
bool mt_viewers_listen(const MtListen *address, bool is_early);

/* Takes a connection from the collector's own user, who needs no key. */
void mt_viewers_adopt(int fd);

bool mt_viewers_has_connections(void);

/* "listening on ADDRESS, key KEY", or NULL if not listening. */
const char *mt_viewers_banner(void);

/* The same for that process's standard error: without the key, if it leads to a log. */
const char *mt_viewers_banner_for(uint32_t pid, uint32_t parent_pid);

/* Accepts, reads and writes, without waiting. */
void mt_viewers_serve(void);

/* Those that have been let in. */
unsigned mt_viewers_count(void);
bool mt_viewers_ever_came(void);

/* Whether something is due that will not ring the doorbell. */
bool mt_viewers_need_polling(void);

/* Stops listening, and gives each viewer a moment to take the end of the stream. */
void mt_viewers_close(void);
