/* The socket calls of joining a collector. Each returns a negative errno on failure, and expects
 * signals to be blocked. Waits are rounded down to whole seconds. */
#pragma once

#include "common/session.h"

/* Returns a listening socket with the session's name; -EADDRINUSE if that is taken. */
int mt_handshake_listen(const MtSession *session);

/* Returns a connected socket; -EACCES if the name is held by a user other than the session's. */
int mt_handshake_connect(const MtSession *session, unsigned wait_ms);

/* Exchanges the two packets and closes the socket. Returns 0 with the two descriptors, -EPERM if
 * the collector refused with a message, -ECONNRESET if it closed, -EPROTO or -ETIMEDOUT. */
int mt_handshake_exchange(int socket_fd, const MtGreeting *greeting, unsigned wait_ms,
                          MtWelcome *welcome, int fds[2]);
