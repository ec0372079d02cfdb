#include "collector/sockets.h"

#include "collector/autoclose.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

static int listen_at(int type, const struct sockaddr *address, socklen_t length)
{
    mt_autoclose int fd = socket(address->sa_family, type | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    if (address->sa_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
    if (bind(fd, address, length) != 0 || listen(fd, SOMAXCONN) != 0)
        return -errno;
    return mt_steal_fd(&fd);
}

int mt_socket_listen_tcp(MtListen *address)
{
    Address v4 = { .v4 = { .sin_family = AF_INET, .sin_port = htons(address->port) } };
    Address v6 = { .v6 = { .sin6_family = AF_INET6, .sin6_port = htons(address->port) } };
    bool is_any = !*address->host;
    int fd = -EAFNOSUPPORT;
    if (is_any || inet_pton(AF_INET6, address->host, &v6.v6.sin6_addr) == 1)
        fd = listen_at(SOCK_STREAM, &v6.any, sizeof v6.v6);
    if (fd < 0 && fd != -EADDRINUSE &&
        (is_any || inet_pton(AF_INET, address->host, &v4.v4.sin_addr) == 1))
        fd = listen_at(SOCK_STREAM, &v4.any, sizeof v4.v4);

    /* The port is in the same place in both families. */
    socklen_t length = sizeof v6;
    if (fd >= 0 && getsockname(fd, &v6.any, &length) == 0)
        address->port = ntohs(v6.v6.sin6_port);
    return fd;
}

int mt_socket_listen_local(int type, const char *kind, uint64_t number)
{
    struct sockaddr_un address;
    socklen_t length = mt_session_address(geteuid(), kind, number, &address);
    return listen_at(type, (const struct sockaddr *)&address, length);
}

int mt_socket_accept(int listener, struct ucred *peer)
{
    mt_autoclose int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    socklen_t size = sizeof *peer;
    if (fd < 0 || (peer && getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size) != 0))
        return -errno;
    return mt_steal_fd(&fd);
}

void mt_listen_format(const MtListen *address, char *out, size_t capacity)
{
    if (!*address->host)
        snprintf(out, capacity, "port %u", address->port);
    else if (strchr(address->host, ':'))
        snprintf(out, capacity, "[%s]:%u", address->host, address->port);
    else
        snprintf(out, capacity, "%s:%u", address->host, address->port);
}
