#include "collector/attach/passing.h"

#include "collector/base/autoclose.h"
#include "collector/base/procfs.h"
#include "collector/base/sockets.h"
#include "collector/pause/deadline.h"
#include "common/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>

#define SOCKET_KIND "attach"

/* What the process's calls point to. */
typedef struct {
    long arguments[3];
    struct sockaddr_un address;
    struct msghdr packet;
    struct iovec part;
    char byte;
    union {
        size_t alignment;
        char bytes[CMSG_SPACE(2 * sizeof(int))];
    } control;
} Scratch;

_Static_assert(sizeof(Scratch) <= MT_SCRATCH_BYTES, "the process has no more room for it");

#ifdef __i386__
#define SOCKET_CALL(name) MT_SOCKETCALL_##name
#else
#define SOCKET_CALL(name) SYS_##name
#endif

static long call_socket(MtBorrowedThread *thread, uintptr_t scratch, long call, long a, long b,
                        long c)
{
    const long arguments[MT_CALL_ARGUMENTS] = { a, b, c };
#ifdef __i386__
    mt_memory_write(&thread->target->memory, scratch, arguments, 3 * sizeof(long));
    return mt_thread_call(thread, SYS_socketcall,
                          (const long[]){ call, (long)scratch, 0, 0, 0, 0 });
#else
    (void)scratch;
    return mt_thread_call(thread, call, arguments);
#endif
}

void mt_close_passed(MtBorrowedThread *thread, const int *its_fds, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        mt_thread_call(thread, SYS_close, (const long[MT_CALL_ARGUMENTS]){ its_fds[i] });
}

/* A socket's name counts only in one network namespace. The keeper need not come back from there.
 */
static int listen_beside(const MtBorrowedThread *thread, uint64_t name)
{
    mt_autoclose int its_network = mt_procfs_open(thread->tracee->tid, "ns/net");
    struct stat its, ours;
    if (its_network >= 0 && fstat(its_network, &its) == 0 &&
        stat("/proc/self/ns/net", &ours) == 0 && its.st_ino != ours.st_ino &&
        syscall(SYS_setns, its_network, CLONE_NEWNET) != 0)
        return -errno;
    return mt_socket_listen_local(SOCK_SEQPACKET | SOCK_NONBLOCK, SOCKET_KIND, name);
}

/* Anyone can connect, so only the process itself is answered. */
static long send_descriptors(int listener, uint32_t pid, const int fds[2])
{
    for (unsigned count = 0; count < SOMAXCONN; count++) {
        struct ucred peer;
        mt_autoclose int fd = mt_socket_accept(listener, &peer);
        if (fd < 0)
            return fd;
        if ((uint32_t)peer.pid == pid)
            return mt_socket_send(fd, "", 1, fds, 2) ? 0 : -errno;
    }
    return -EAGAIN;
}

static long receive_descriptors(MtBorrowedThread *thread, uintptr_t scratch, int its_socket,
                                int out[2])
{
    long result =
        call_socket(thread, scratch, SOCKET_CALL(recvmsg), its_socket,
                    (long)(scratch + offsetof(Scratch, packet)), MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    Scratch filled;
    if (result < 0 || !mt_memory_read(&thread->target->memory, scratch, &filled, sizeof filled))
        return result < 0 ? result : -ESRCH;
    struct cmsghdr header;
    memcpy(&header, filled.control.bytes, sizeof header);
    memcpy(out, &filled.control.bytes[CMSG_LEN(0)], 2 * sizeof *out);
    if (header.cmsg_type == SCM_RIGHTS && header.cmsg_len == CMSG_LEN(2 * sizeof *out))
        return 0;
    if (header.cmsg_type == SCM_RIGHTS && header.cmsg_len == CMSG_LEN(sizeof *out))
        mt_close_passed(thread, out, 1);
    return -EMFILE;
}

static long pass(MtBorrowedThread *thread, uintptr_t scratch, const int fds[2], int out[2])
{
    uint64_t name = mt_deadline_now_us() << 22 | (uint64_t)getpid();
    mt_autoclose int listener = listen_beside(thread, name);
    Scratch local = { .part = { (void *)(scratch + offsetof(Scratch, byte)), 1 } };
    local.packet.msg_iov = (struct iovec *)(scratch + offsetof(Scratch, part));
    local.packet.msg_iovlen = 1;
    local.packet.msg_control = (void *)(scratch + offsetof(Scratch, control));
    local.packet.msg_controllen = sizeof local.control;
    socklen_t length = mt_session_address(geteuid(), SOCKET_KIND, name, &local.address);
    if (listener < 0 || !mt_memory_write(&thread->target->memory, scratch, &local, sizeof local))
        return listener < 0 ? listener : -ESRCH;

    int its_socket = (int)call_socket(thread, scratch, SOCKET_CALL(socket), AF_UNIX,
                                      SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (its_socket < 0)
        return its_socket;
    long error = call_socket(thread, scratch, SOCKET_CALL(connect), its_socket,
                             (long)(scratch + offsetof(Scratch, address)), (long)length);
    if (!error && !(error = send_descriptors(listener, thread->target->pid, fds)))
        error = receive_descriptors(thread, scratch, its_socket, out);
    mt_close_passed(thread, &its_socket, 1);
    return error;
}

bool mt_pass_descriptors(MtBorrowedThread *thread, uintptr_t scratch, const int fds[2], int out[2])
{
    long error = pass(thread, scratch, fds, out);
    if (error == -EMFILE)
        return mt_target_fail(thread->target, "it needs three free file descriptors for a moment, "
                                              "and has reached its limit; prlimit can raise that");
    return !error || mt_target_fail(thread->target, "it cannot be given a ring over a socket: %s",
                                    strerror((int)-error));
}
