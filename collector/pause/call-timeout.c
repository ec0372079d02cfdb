#include "collector/pause/call-timeout.h"

#include "collector/base/autoclose.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>

typedef enum { UNKNOWN, ENDLESS, MILLISECONDS, TIMESPEC, TIMESPEC_64, RECEIVING, SENDING } Form;

typedef struct {
    long number;
    Form form;
    uint8_t argument; /* The one that has the timeout, or the socket. */
    int result;
} Rule;

static const Rule rules[] = {
    { SYS_epoll_pwait, MILLISECONDS, 3, 0 },
    { SYS_io_getevents, TIMESPEC, 4, 0 },
    { SYS_rt_sigtimedwait, TIMESPEC, 2, -EAGAIN },
    { SYS_read, RECEIVING, 0, -EAGAIN },
    { SYS_readv, RECEIVING, 0, -EAGAIN },
    { SYS_write, SENDING, 0, -EAGAIN },
    { SYS_writev, SENDING, 0, -EAGAIN },
#ifdef SYS_epoll_wait
    { SYS_epoll_wait, MILLISECONDS, 3, 0 },
#endif
#ifdef SYS_epoll_pwait2
    { SYS_epoll_pwait2, TIMESPEC_64, 3, 0 },
#endif
#ifdef SYS_rt_sigtimedwait_time64
    { SYS_rt_sigtimedwait_time64, TIMESPEC_64, 2, -EAGAIN },
#endif
#ifdef SYS_semop
    { SYS_semop, ENDLESS, 0, 0 },
#endif
#ifdef SYS_semtimedop
    { SYS_semtimedop, TIMESPEC, 3, -EAGAIN },
#endif
#ifdef SYS_semtimedop_time64
    { SYS_semtimedop_time64, TIMESPEC_64, 3, -EAGAIN },
#endif
#ifdef SYS_recv
    { SYS_recv, RECEIVING, 0, -EAGAIN },
#endif
#ifdef SYS_recvfrom
    { SYS_recvfrom, RECEIVING, 0, -EAGAIN },
#endif
#ifdef SYS_recvmsg
    { SYS_recvmsg, RECEIVING, 0, -EAGAIN },
#endif
#ifdef SYS_recvmmsg
    { SYS_recvmmsg, RECEIVING, 0, -EAGAIN },
#endif
#ifdef SYS_recvmmsg_time64
    { SYS_recvmmsg_time64, RECEIVING, 0, -EAGAIN },
#endif
#ifdef SYS_accept
    { SYS_accept, RECEIVING, 0, -EAGAIN },
#endif
#ifdef SYS_accept4
    { SYS_accept4, RECEIVING, 0, -EAGAIN },
#endif
#ifdef SYS_send
    { SYS_send, SENDING, 0, -EAGAIN },
#endif
#ifdef SYS_sendto
    { SYS_sendto, SENDING, 0, -EAGAIN },
#endif
#ifdef SYS_sendmsg
    { SYS_sendmsg, SENDING, 0, -EAGAIN },
#endif
#ifdef SYS_sendmmsg
    { SYS_sendmmsg, SENDING, 0, -EAGAIN },
#endif
#ifdef SYS_sendfile
    { SYS_sendfile, SENDING, 0, -EAGAIN },
#endif
#ifdef SYS_sendfile64
    { SYS_sendfile64, SENDING, 0, -EAGAIN },
#endif
#ifdef SYS_connect
    { SYS_connect, SENDING, 0, -EINPROGRESS },
#endif
};

static uint64_t to_us(uint64_t seconds, uint32_t nanoseconds)
{
    return seconds > INT32_MAX ? MT_WAIT_ENDLESS : seconds * 1000000 + nanoseconds / 1000 + 1;
}

static uint64_t read_timespec(pid_t tid, uintptr_t address, Form form)
{
    uint64_t wide[2];
    unsigned long plain[2];
    if (!address)
        return MT_WAIT_ENDLESS;
    if (form == TIMESPEC_64)
        return mt_ptrace_read(tid, address, wide, sizeof wide) ? to_us(wide[0], (uint32_t)wide[1])
                                                               : 0;
    return mt_ptrace_read(tid, address, plain, sizeof plain) ? to_us(plain[0], (uint32_t)plain[1])
                                                             : 0;
}

static int copy_descriptor(uint32_t pid, unsigned long fd)
{
#ifdef SYS_pidfd_getfd
    mt_autoclose int process = (int)syscall(SYS_pidfd_open, (long)pid, 0L);
    return process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, (long)process, fd, 0L);
#else
    (void)pid;
    (void)fd;
    return -1;
#endif
}

static MtTimeout read_socket(uint32_t pid, unsigned long fd, const Rule *rule)
{
    mt_autoclose int copy = copy_descriptor(pid, fd);
    int option = rule->form == SENDING ? SO_SNDTIMEO : SO_RCVTIMEO;
    struct timeval time;
    struct sockaddr name = { 0 };
    if (copy < 0 || getsockopt(copy, SOL_SOCKET, option, &time, &(socklen_t){ sizeof time }) != 0)
        return (MtTimeout){ 0 };
    getsockname(copy, &name, &(socklen_t){ sizeof name });
    return (MtTimeout){
        time.tv_sec || time.tv_usec ? to_us((uint64_t)time.tv_sec, (uint32_t)time.tv_usec * 1000)
                                    : MT_WAIT_ENDLESS,
        name.sa_family == AF_UNIX ? -EAGAIN : rule->result, /* For connect() too. */
    };
}

/* Some 32-bit ABIs have one call for all of System V's operations, and one for those on sockets. */
static Rule find_rule(MtCall *call)
{
#ifdef SYS_ipc
    enum { SEMOP = 1, SEMTIMEDOP = 4 };
    if (call->number == SYS_ipc && (uint16_t)call->arguments[0] == SEMOP)
        return (Rule){ .form = ENDLESS };
    if (call->number == SYS_ipc && (uint16_t)call->arguments[0] == SEMTIMEDOP)
        return (Rule){ .form = TIMESPEC, .argument = 5, .result = -EAGAIN };
#endif
#ifdef SYS_socketcall
    enum { CONNECT = 3, SEND = 9, SENDTO = 11, SENDMSG = 16, SENDMMSG = 20 };
    unsigned long what = call->arguments[0];
    if (call->number == SYS_socketcall &&
        mt_ptrace_read(call->tid, call->arguments[1], call->arguments, sizeof(long))) {
        bool sends = what == CONNECT || what == SEND || what == SENDTO || what == SENDMSG ||
                     what == SENDMMSG;
        return (Rule){ .form = sends ? SENDING : RECEIVING,
                       .result = what == CONNECT ? -EINPROGRESS : -EAGAIN };
    }
#endif
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        if (rules[i].number == call->number)
            return rules[i];
    }
    return (Rule){ .form = UNKNOWN };
}

MtTimeout mt_call_timeout(const MtCall *call, uint32_t pid)
{
    MtCall unwrapped = *call;
    const Rule rule = call->is_own_abi ? find_rule(&unwrapped) : (Rule){ .form = UNKNOWN };
    unsigned long argument = unwrapped.arguments[rule.argument];
    switch (rule.form) {
    case ENDLESS:
        return (MtTimeout){ MT_WAIT_ENDLESS, 0 };
    case MILLISECONDS:
        return (MtTimeout){ (int)argument < 0 ? MT_WAIT_ENDLESS : (uint32_t)argument * 1000ULL + 1,
                            rule.result };
    case TIMESPEC:
    case TIMESPEC_64:
        return (MtTimeout){ read_timespec(call->tid, argument, rule.form), rule.result };
    case RECEIVING:
    case SENDING:
        return read_socket(pid, argument, &rule);
    default:
        return (MtTimeout){ 0 };
    }
}
