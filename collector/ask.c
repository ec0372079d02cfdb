#include "collector/ask.h"

#include "collector/autoclose.h"
#include "collector/control.h"
#include "collector/notices.h"
#include "common/ring.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum { MAX_COLLECTORS = 256, WAIT_SECONDS = 3, SCAN_WAIT_SECONDS = 120 };

typedef struct {
    uint64_t values[MAX_COLLECTORS];
    size_t count;
} Seen;

static char answer[MT_CONTROL_ANSWER_BYTES];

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

static bool ask(const MtSession *session, MtAsk what, const MtOptions *options)
{
    struct sockaddr_un address;
    socklen_t length = mt_session_address(session->uid, MT_SOCKET_SESSION, session->name, &address);
    mt_autoclose int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    const struct timeval limit = { .tv_sec =
                                       what == MT_ASK_FOR_SCAN ? SCAN_WAIT_SECONDS : WAIT_SECONDS };
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    struct ucred peer;
    socklen_t peer_size = sizeof peer;
    MtGreeting question = { MT_GREETING_MAGIC, MT_LAYOUT_VERSION, .ask = what };
    mt_text_copy(question.name, sizeof question.name, options->label ? options->label : "");
    if (options->names_collector)
        question.token = mt_session_name(options->output, &options->listen);
    if (connect(fd, (struct sockaddr *)&address, length) != 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) != 0 ||
        peer.uid != session->uid || send(fd, &question, sizeof question, MSG_NOSIGNAL) < 0)
        return false;
    ssize_t size = recv(fd, answer, sizeof answer - 1, 0);
    answer[size > 0 ? size : 0] = '\0';
    if (size < 0)
        mt_notice("a collector does not answer; is it stopped?");
    return size > 0;
}

static bool is_new(Seen *seen, uint64_t value)
{
    for (size_t i = 0; i < seen->count; i++) {
        if (seen->values[i] == value)
            return false;
    }
    if (seen->count == MAX_COLLECTORS)
        return false;
    seen->values[seen->count++] = value;
    return true;
}

static void print_answer(void)
{
    for (char *rest, *line = strtok_r(answer, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        mt_make_printable(line);
        puts(line);
    }
}

int mt_ask_collectors(const MtOptions *options)
{
    FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets) {
        mt_notice("cannot look for collectors: /proc/net/unix is missing");
        return MT_EXIT_USAGE;
    }
    /* A collector can have two names, and each connection to it is listed as well. */
    static Seen names;
    static Seen collectors;
    MtSession session;
    for (char line[512]; fgets(line, sizeof line, sockets);) {
        if (parse_socket(line, &session) && is_new(&names, session.name + session.uid) &&
            ask(&session, MT_ASK_FOR_STATUS, options) &&
            is_new(&collectors, mt_hash_bytes(0, answer, strcspn(answer, ","))) &&
            (options->ask == MT_ASK_FOR_STATUS || ask(&session, options->ask, options)))
            print_answer();
    }
    fclose(sockets);
    if (collectors.count)
        return EXIT_SUCCESS;
    if (options->ask == MT_ASK_FOR_STATUS)
        return puts("no collector is running") < 0;
    mt_notice("no collector is running");
    return MT_EXIT_USAGE;
}
