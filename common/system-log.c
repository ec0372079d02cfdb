#include "common/system-log.h"

#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define DAEMON_WARNING "<28>"

static bool is_heard_already(void)
{
    struct stat status;
    return isatty(STDERR_FILENO) ||
           (getenv("JOURNAL_STREAM") && fstat(STDERR_FILENO, &status) == 0 &&
            S_ISSOCK(status.st_mode));
}

/* Returns false if the daemon listens on the other type of socket. */
static bool send_as(int type, const MtWriter *text)
{
    static const struct sockaddr_un address = { AF_UNIX, "/dev/log" };
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return true;
    int error = connect(fd, (const struct sockaddr *)&address, sizeof address) ? errno : 0;
    if (!error)
        send(fd, text->data, text->size + (type == SOCK_STREAM), MSG_NOSIGNAL);
    close(fd);
    return error != EPROTOTYPE;
}

void mt_system_log(const char *line)
{
    if (is_heard_already())
        return;
    static char buffer[512]; /* The shim may be on a small stack. */
    MtWriter text = mt_writer(buffer, sizeof buffer);
    mt_text_add(&text, DAEMON_WARNING "memtrace[");
    mt_text_number(&text, (uint64_t)getpid(), 10);
    mt_text_join(&text, "]: ", line, NULL);
    if (!send_as(SOCK_DGRAM, &text))
        send_as(SOCK_STREAM, &text);
}
