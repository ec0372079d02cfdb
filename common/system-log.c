#include "common/system-log.h"

#include "common/kernel.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define DAEMON_WARNING "<28>"

static bool is_heard_already(void)
{
    struct winsize window;
    int type;
    socklen_t size = sizeof type;
    return mt_kernel(SYS_ioctl, STDERR_FILENO, TIOCGWINSZ, &window) == 0 ||
           (getenv("JOURNAL_STREAM") &&
            mt_kernel_socket(getsockopt, STDERR_FILENO, SOL_SOCKET, SO_TYPE, &type, &size) == 0);
}

/* Returns false if the daemon listens on the other type of socket. */
static bool send_as(int type, const MtWriter *text)
{
    static const struct sockaddr_un address = { AF_UNIX, "/dev/log" };
    int fd = (int)mt_kernel_socket(socket, AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return true;
    int error = (int)mt_kernel_socket(connect, fd, &address, sizeof address);
    if (!error)
        mt_kernel_socket(sendto, fd, text->data, text->size + (type == SOCK_STREAM), MSG_NOSIGNAL);
    mt_kernel(SYS_close, fd);
    return error != -EPROTOTYPE;
}

void mt_system_log(const char *line)
{
    if (is_heard_already())
        return;
    static char buffer[512]; /* The shim may be on a small stack. */
    MtWriter text = mt_writer(buffer, sizeof buffer);
    mt_text_add(&text, DAEMON_WARNING "memtrace[");
    mt_text_number(&text, (uint64_t)mt_kernel(SYS_getpid, 0), 10);
    mt_text_join(&text, "]: ", line, NULL);
    if (!send_as(SOCK_DGRAM, &text))
        send_as(SOCK_STREAM, &text);
}
