#include "collector/status.h"

#include "collector/autoclose.h"
#include "collector/notices.h"
#include "collector/registry.h"
#include "collector/viewers.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum { STATUS_BYTES = 16 << 10, MAX_LISTED_PROCESSES = 64, MAX_COLLECTORS = 256, WAIT_SECONDS = 2 };

__attribute__((format(printf, 2, 3))) static void add_line(MtWriter *text, const char *format, ...)
{
    char line[MT_NOTICE_BYTES + 32];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    mt_make_printable(line);
    mt_text_join(text, line, "\n", NULL);
}

void mt_status_send(int fd, const MtOptions *options)
{
    static char buffer[STATUS_BYTES];
    MtWriter text = mt_writer(buffer, sizeof buffer);
    add_line(&text, "collector: pid %d, using %zu of %zu KiB", (int)getpid(),
             mt_memory_used() / 1024, mt_memory_limit() / 1024);
    if (mt_viewers_banner()) {
        add_line(&text, "  %s", mt_viewers_banner());
        add_line(&text, "  viewers: %u", mt_viewers_count());
    }
    if (*options->output)
        add_line(&text, "  recording to %s", options->output);
    for (size_t i = 0; mt_notice_at(i); i++)
        add_line(&text, "  notice: %s", mt_notice_at(i)->text);

    unsigned count = 0;
    for (const MtProcess *process = mt_processes; process; process = process->next) {
        if (process->running && ++count <= MAX_LISTED_PROCESSES)
            add_line(&text, "  process %u (%s): %" PRIu64 " bytes live, %" PRIu64 " events lost",
                     process->pid, process->identity.name, process->heap_bytes,
                     process->lost_events);
    }
    if (count > MAX_LISTED_PROCESSES)
        add_line(&text, "  and %u more processes", count - MAX_LISTED_PROCESSES);
    send(fd, buffer, text.size, MSG_NOSIGNAL);
}

/* Finds `@memtrace/UID/session/NAME` in a line of /proc/net/unix. */
static bool parse_socket(const char *line, MtSession *out)
{
    static const char prefix[] = " @memtrace/";
    static const char middle[] = "/" MT_SOCKET_SESSION "/";
    const char *text = strstr(line, prefix);
    if (!text)
        return false;
    text += sizeof prefix - 1;
    if (!mt_text_read_number(&text, 10, &out->uid) || strncmp(text, middle, sizeof middle - 1) != 0)
        return false;
    text += sizeof middle - 1;
    return mt_text_read_number(&text, 10, &out->name) && (geteuid() == 0 || out->uid == geteuid());
}

/* Returns the answer's size, or 0. */
static size_t ask(const MtSession *session, char *answer)
{
    struct sockaddr_un address;
    socklen_t length = mt_session_address(session->uid, MT_SOCKET_SESSION, session->name, &address);
    mt_autoclose int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    const struct timeval limit = { .tv_sec = WAIT_SECONDS };
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    struct ucred peer;
    socklen_t peer_size = sizeof peer;
    const MtGreeting question = { MT_GREETING_MAGIC, MT_LAYOUT_VERSION, .ask = MT_ASK_FOR_STATUS };
    if (connect(fd, (struct sockaddr *)&address, length) != 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) != 0 ||
        peer.uid != session->uid || send(fd, &question, sizeof question, MSG_NOSIGNAL) < 0)
        return 0;
    ssize_t size = recv(fd, answer, STATUS_BYTES - 1, 0);
    answer[size > 0 ? size : 0] = '\0';
    return strlen(answer);
}

/* A collector can have two names, and each connection to it is listed as well. */
static bool is_new(uint64_t *seen, size_t *count, uint64_t value)
{
    for (size_t i = 0; i < *count; i++) {
        if (seen[i] == value)
            return false;
    }
    if (*count == MAX_COLLECTORS)
        return false;
    seen[(*count)++] = value;
    return true;
}

int mt_status_print(void)
{
    FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets) {
        mt_notice("cannot look for collectors: /proc/net/unix is missing");
        return MT_EXIT_USAGE;
    }
    static char answer[STATUS_BYTES];
    uint64_t names[MAX_COLLECTORS];
    uint64_t collectors[MAX_COLLECTORS];
    size_t name_count = 0;
    size_t collector_count = 0;
    MtSession session;
    for (char line[512]; fgets(line, sizeof line, sockets);) {
        if (!parse_socket(line, &session) ||
            !is_new(names, &name_count, session.name + session.uid) || !ask(&session, answer) ||
            !is_new(collectors, &collector_count, mt_hash_bytes(0, answer, strcspn(answer, ","))))
            continue;
        for (char *rest, *text = strtok_r(answer, "\n", &rest); text;
             text = strtok_r(NULL, "\n", &rest)) {
            mt_make_printable(text);
            puts(text);
        }
    }
    fclose(sockets);
    if (!collector_count)
        puts("no collector is running");
    return EXIT_SUCCESS;
}
