#include "collector/base/sockets.h"

#include "collector/base/autoclose.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

static int listen_at(int type, const struct sockaddr *address, socklen_t length, bool is_early)
{
    mt_autoclose int fd = socket(address->sa_family, type | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    if (address->sa_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
    if (is_early)
        setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &(int){ 1 }, sizeof(int));
    if (bind(fd, address, length) != 0 || listen(fd, SOMAXCONN) != 0)
        return -errno;
    return mt_steal_fd(&fd);
}

int mt_socket_listen_tcp(MtListen *address, bool is_early)
{
    Address v4 = { .v4 = { .sin_family = AF_INET, .sin_port = htons(address->port) } };
    Address v6 = { .v6 = { .sin6_family = AF_INET6, .sin6_port = htons(address->port) } };
    bool is_any = !*address->host;
    int fd = -EAFNOSUPPORT;
    if (is_any || inet_pton(AF_INET6, address->host, &v6.v6.sin6_addr) == 1)
        fd = listen_at(SOCK_STREAM, &v6.any, sizeof v6.v6, is_early);
    if (fd < 0 && fd != -EADDRINUSE &&
        (is_any || inet_pton(AF_INET, address->host, &v4.v4.sin_addr) == 1))
        fd = listen_at(SOCK_STREAM, &v4.any, sizeof v4.v4, is_early);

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
    return listen_at(type, (const struct sockaddr *)&address, length, false);
}

int mt_socket_accept(int listener, struct ucred *peer)
{
    mt_autoclose int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    socklen_t size = sizeof *peer;
    if (fd < 0 || (peer && getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size) != 0))
        return -errno;
    return mt_steal_fd(&fd);
}

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(2 * sizeof(int))];
} Rights;

bool mt_socket_send(int fd, const void *data, size_t size, const int *fds, size_t fd_count)
{
    Rights rights = { .header = { .cmsg_len = CMSG_LEN(fd_count * sizeof *fds),
                                  .cmsg_level = SOL_SOCKET,
                                  .cmsg_type = SCM_RIGHTS } };
    struct iovec part = { (void *)data, size };
    struct msghdr packet = { .msg_iov = &part, .msg_iovlen = 1 };
    if (fd_count) {
        memcpy(&rights.bytes[CMSG_LEN(0)], fds, fd_count * sizeof *fds);
        packet.msg_control = &rights;
        packet.msg_controllen = CMSG_SPACE(fd_count * sizeof *fds);
    }
    return sendmsg(fd, &packet, MSG_NOSIGNAL) >= 0;
}

ssize_t mt_socket_receive(int fd, void *out, size_t capacity, int *out_fd)
{
    Rights rights = { 0 };
    struct iovec part = { out, capacity };
    struct msghdr packet = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights
    };
    ssize_t size = recvmsg(fd, &packet, MSG_CMSG_CLOEXEC);
    *out_fd = -1;
    if (size > 0 && rights.header.cmsg_len == CMSG_LEN(sizeof *out_fd))
        memcpy(out_fd, &rights.bytes[CMSG_LEN(0)], sizeof *out_fd);
    return size;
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
