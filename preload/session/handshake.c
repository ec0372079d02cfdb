#include "preload/session/handshake.h"

#include "common/ring.h"
#include "preload/base/system.h"

#include <errno.h>
#include <poll.h>

static int open_socket(const MtSession *session, struct sockaddr_un *address, socklen_t *length)
{
    *length = mt_session_address(session->uid, MT_SOCKET_SESSION, session->name, address);
    return (int)mt_kernel_socket(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
}

static int keep_unless(int error, int fd)
{
    if (error)
        mt_close(fd);
    return error ? error : fd;
}

int mt_handshake_listen(const MtSession *session)
{
    struct sockaddr_un address;
    socklen_t length;
    int fd = open_socket(session, &address, &length);
    if (fd < 0)
        return fd;
    int error = (int)mt_kernel_socket(bind, fd, &address, length);
    return keep_unless(error ? error : (int)mt_kernel_socket(listen, fd, SOMAXCONN), fd);
}

static int check_peer(int fd, uint64_t uid)
{
    struct ucred peer = { 0 };
    socklen_t size = sizeof peer;
    int error = (int)mt_kernel_socket(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (error)
        return error;
    return peer.uid == uid ? 0 : -EACCES;
}

int mt_handshake_connect(const MtSession *session, unsigned wait_ms)
{
    struct sockaddr_un address;
    socklen_t length;
    int fd = open_socket(session, &address, &length);
    if (fd < 0)
        return fd;
    /* Connecting blocks while the collector's queue is full. */
    const MtKernelTime limit = { .seconds = wait_ms / 1000 };
    mt_kernel_socket(setsockopt, fd, SOL_SOCKET, MT_ARCH_SO_SNDTIMEO, &limit, sizeof limit);
    int error = (int)mt_kernel_socket(connect, fd, &address, length);
    if (!error)
        error = check_peer(fd, session->uid);
    return keep_unless(error == -EAGAIN ? -ETIMEDOUT : error, fd);
}

static int receive_welcome(int fd, MtWelcome *welcome, int fds[2])
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(2 * sizeof(int))];
    } control = { 0 };
    struct iovec part = { welcome, sizeof *welcome };
    struct msghdr packet = {
        .msg_iov = &part,
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    memset(welcome, 0, sizeof *welcome);
    if (mt_kernel_socket(recvmsg, fd, &packet, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) <= 0)
        return -ECONNRESET;
    welcome->message[sizeof welcome->message - 1] = '\0';
    if (welcome->magic != MT_GREETING_MAGIC || welcome->layout != MT_LAYOUT_VERSION)
        return -EPROTO;
    if (!welcome->serial)
        return -EPERM;

    memcpy(fds, CMSG_DATA(&control.header), 2 * sizeof(int));
    if (control.header.cmsg_len == CMSG_LEN(2 * sizeof(int)))
        return 0;
    if (control.header.cmsg_len == CMSG_LEN(sizeof(int)))
        mt_close(fds[0]);
    return -EMFILE;
}

int mt_handshake_exchange(int socket_fd, const MtGreeting *greeting, unsigned wait_ms,
                          MtWelcome *welcome, int fds[2])
{
    struct pollfd answer = { .fd = socket_fd, .events = POLLIN };
    MtKernelTime limit = { .seconds = wait_ms / 1000 };
    int error;
    if (mt_kernel_socket(sendto, socket_fd, greeting, sizeof *greeting, MSG_NOSIGNAL) < 0)
        error = -ECONNRESET;
    else if (mt_syscall(SYS_ppoll, &answer, 1, &limit) <= 0)
        error = -ETIMEDOUT;
    else
        error = receive_welcome(socket_fd, welcome, fds);
    mt_close(socket_fd);
    return error;
}
