#include "collector/cli/relay.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

/* Small, so that the collector soon sees that a link is slow. */
enum { BUFFER_BYTES = 4096 };

static bool pass_on(int from, int to)
{
    char buffer[BUFFER_BYTES];
    ssize_t size = read(from, buffer, sizeof buffer);
    for (ssize_t at = 0, written; at<size; at += written> 0 ? written : 0) {
        written = write(to, &buffer[at], (size_t)(size - at));
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){ .fd = to, .events = POLLOUT }, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
    }
    return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

int mt_relay(int collector_fd)
{
    signal(SIGPIPE, SIG_IGN);
    /* A serial line, or adb's shell, would otherwise echo and translate. */
    struct termios saved;
    bool is_terminal = tcgetattr(STDIN_FILENO, &saved) == 0;
    if (is_terminal) {
        struct termios raw = saved;
        cfmakeraw(&raw);
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
    struct pollfd ends[] = { { STDIN_FILENO, POLLIN, 0 }, { collector_fd, POLLIN, 0 } };
    while (poll(ends, 2, -1) > 0 || errno == EINTR) {
        /* The answer to a last request is still to come. */
        if (ends[0].revents && !pass_on(STDIN_FILENO, collector_fd)) {
            shutdown(collector_fd, SHUT_WR);
            ends[0].fd = -1;
        }
        if (ends[1].revents && !pass_on(collector_fd, STDOUT_FILENO))
            break;
    }
    if (is_terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &saved);
    return EXIT_SUCCESS;
}
