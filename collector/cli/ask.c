#include "collector/cli/ask.h"

#include "collector/base/autoclose.h"
#include "collector/base/notices.h"
#include "collector/base/sockets.h"
#include "collector/ingest/orphans.h"
#include "collector/server/control.h"
#include "common/format.h"
#include "common/ring.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum { MAX_COLLECTORS = 256, WAIT_SECONDS = 3, SCAN_WAIT_SECONDS = 120 };

typedef struct {
    uint64_t values[MAX_COLLECTORS];
    size_t count;
} Seen;

/* The collectors that were found, and the latest answer from one of them. */
typedef struct {
    MtSession collectors[MAX_COLLECTORS];
    size_t collector_count;
    bool has_silent_one;
    char answer[MT_CONTROL_ANSWER_BYTES];
    int answer_fd;
} Survey;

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

int mt_ask_connect(const MtSession *session, unsigned wait_seconds)
{
    struct sockaddr_un address;
    socklen_t length = mt_session_address(session->uid, MT_SOCKET_SESSION, session->name, &address);
    mt_autoclose int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    const struct timeval limit = { .tv_sec = wait_seconds };
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    struct ucred peer;
    socklen_t peer_size = sizeof peer;
    if (connect(fd, (struct sockaddr *)&address, length) != 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) != 0)
        return -errno;
    return peer.uid == session->uid ? mt_steal_fd(&fd) : -EACCES;
}

static bool ask(Survey *survey, const MtSession *session, MtAsk what, const MtOptions *options)
{
    /* A collector gives its status even during a scan. All else waits for the scan's end. */
    mt_autoclose int fd =
        mt_ask_connect(session, what == MT_ASK_FOR_STATUS ? WAIT_SECONDS : SCAN_WAIT_SECONDS);
    MtQuestion question = { MT_GREETING_MAGIC, MT_LAYOUT_VERSION, .ask = what };
    mt_text_copy(question.label, sizeof question.label,
                 (what == MT_ASK_FOR_MARK || what == MT_ASK_BEFORE_STOP) && options->operand
                     ? options->operand
                     : "");
    if (options->names_collector)
        question.collector = mt_session_name(options->output, &options->listen);
    if (fd < 0 || send(fd, &question, sizeof question, MSG_NOSIGNAL) < 0)
        return false;
    ssize_t size =
        mt_socket_receive(fd, survey->answer, sizeof survey->answer - 1, &survey->answer_fd);
    survey->answer[size > 0 ? size : 0] = '\0';
    if (size < 0 && (!options->names_collector || session->name == question.collector)) {
        mt_notice("a collector does not answer; is it stopped?");
        survey->has_silent_one = true;
    }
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

static void print_answer(Survey *survey)
{
    for (char *rest, *line = strtok_r(survey->answer, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        mt_make_printable(line);
        puts(line);
    }
}

/* One with another layout answers any question with a refusal, which is not text. */
static bool is_our_version(Survey *survey, const MtOptions *options)
{
    bool is_ours =
        strncmp(survey->answer, MT_CONTROL_ANSWER_START, strlen(MT_CONTROL_ANSWER_START)) == 0;
    if (!is_ours && !options->names_collector)
        mt_notice("a collector of another version is running; ask it with its own memtraced");
    return is_ours;
}

static bool find_collectors(Survey *survey, const MtOptions *options)
{
    FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets) {
        mt_notice("cannot look for collectors: /proc/net/unix is missing");
        return false;
    }
    /* A collector can have two names, and each connection to it is listed as well. */
    Seen names = { 0 };
    Seen pids = { 0 };
    MtSession session;
    for (char line[512]; fgets(line, sizeof line, sockets);) {
        if (parse_socket(line, &session) && is_new(&names, session.name + session.uid) &&
            ask(survey, &session, MT_ASK_FOR_STATUS, options) && is_our_version(survey, options) &&
            is_new(&pids, mt_hash_bytes(0, survey->answer, strcspn(survey->answer, ","))))
            survey->collectors[survey->collector_count++] = session;
    }
    fclose(sockets);
    return true;
}

typedef struct {
    const MtOptions *options;
    bool has_any;
} Orphans;

static void print_orphan(void *context, const MtOrphan *orphan)
{
    Orphans *orphans = context;
    const MtOptions *options = orphans->options;
    if (options->names_collector &&
        orphan->session != mt_session_name(options->output, &options->listen))
        return;
    char name[32];
    mt_text_copy(name, sizeof name, orphan->name);
    mt_make_printable(name);
    printf("untraced: process %u (%s) has lost its collector\n", orphan->pid, name);
    orphans->has_any = true;
}

static void print_orphans(const MtOptions *options)
{
    Orphans orphans = { .options = options };
    mt_orphans_visit(print_orphan, &orphans);
    if (orphans.has_any)
        puts("  memtraced, started with the same output and address, takes it back when it next "
             "allocates.\n  If that does not happen, memtraced inspect can still read its heap.");
}

int mt_ask_collectors(const MtOptions *options)
{
    Survey *survey = &(Survey){ .answer_fd = -1 };
    if (!find_collectors(survey, options))
        return MT_EXIT_USAGE;
    for (size_t i = 0; i < survey->collector_count; i++) {
        if (ask(survey, &survey->collectors[i], options->ask, options))
            print_answer(survey);
    }
    if (options->ask != MT_ASK_FOR_STATUS) {
        if (!survey->collector_count && !survey->has_silent_one)
            mt_notice("no collector is running");
        return survey->collector_count ? EXIT_SUCCESS : MT_EXIT_USAGE;
    }
    if (!survey->collector_count) {
        MtWriter text = mt_writer(survey->answer, sizeof survey->answer);
        mt_text_add(&text, survey->has_silent_one ? "no collector has answered\n"
                                                  : "no collector is running\n");
        mt_control_list_snapshots(&text);
        print_answer(survey);
    }
    print_orphans(options);
    return survey->collector_count ? EXIT_SUCCESS : EXIT_FAILURE;
}

int mt_ask_for_stream(const MtOptions *options)
{
    Survey *survey = &(Survey){ .answer_fd = -1 };
    if (!find_collectors(survey, options))
        return -EIO;
    if (!survey->collector_count)
        return -ESRCH;
    /* Among several, the one that programs come to by default. */
    const MtListen usual_address = { .port = MT_DEFAULT_PORT };
    const MtSession usual = { .uid = geteuid(), .name = mt_session_name("", &usual_address) };
    bool is_answered = ask(survey, survey->collector_count == 1 ? survey->collectors : &usual,
                           options->ask, options);
    if (!is_answered && survey->collector_count > 1)
        mt_notice("%zu collectors are running; name one with --listen or MEMTRACE_OUTPUT",
                  survey->collector_count);
    else if (survey->answer_fd < 0)
        mt_notice("the collector is busy or out of memory; try again");
    return survey->answer_fd < 0 ? -EIO : survey->answer_fd;
}
