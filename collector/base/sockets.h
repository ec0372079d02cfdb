/* Sockets. Functions that make one return a descriptor or a negative errno. */
#pragma once

#include "common/session.h"

/* Replaces port 0 with the one that the kernel picked. With `is_early`, the address need not be up
 * yet. */
int mt_socket_listen_tcp(MtListen *address, bool is_early);

/* `memtrace/UID/KIND/NUMBER` in the abstract namespace. */
int mt_socket_listen_local(int type, const char *kind, uint64_t number);

/* Accepts without waiting. `peer` may be NULL; it is for local sockets. */
int mt_socket_accept(int listener, struct ucred *peer);

/* One packet, with up to two descriptors. */
bool mt_socket_send(int fd, const void *data, size_t size, const int *fds, size_t fd_count);

/* One packet, and one descriptor or -1. */
ssize_t mt_socket_receive(int fd, void *out, size_t capacity, int *out_fd);

/* Writes it as a user would type it. */
void mt_listen_format(const MtListen *address, char *out, size_t capacity);
