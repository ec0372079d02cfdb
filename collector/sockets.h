/* Listening sockets. Each function returns a descriptor or a negative errno. */
#pragma once

#include "common/session.h"

/* Replaces port 0 with the one that the kernel picked. */
int mt_socket_listen_tcp(MtListen *address);

/* `memtrace/UID/KIND/NUMBER` in the abstract namespace. */
int mt_socket_listen_local(int type, const char *kind, uint64_t number);

/* Accepts without waiting. `peer` may be NULL; it is for local sockets. */
int mt_socket_accept(int listener, struct ucred *peer);

/* Writes it as a user would type it. */
void mt_listen_format(const MtListen *address, char *out, size_t capacity);
