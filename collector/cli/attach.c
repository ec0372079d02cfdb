#include "collector/cli/attach.h"

#include "collector/attach/attach.h"
#include "collector/attach/target.h"
#include "collector/base/autoclose.h"
#include "collector/base/process-name.h"
#include "collector/base/procfs.h"
#include "collector/base/sockets.h"
#include "collector/cli/ask.h"
#include "collector/cli/command.h"
#include "collector/pause/freeze.h"
#include "collector/server/attaching.h"
#include "common/text.h"

#include "collector/ingest/orphans.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { WAIT_SECONDS = 120, MAX_TRIES = 4, MAX_GENERATIONS = 64 };

typedef struct {
    uint32_t pid;
    char name[sizeof((MtTaskStatus *)0)->name];
} Subject;

static Subject describe(uint32_t pid)
{
    MtTaskStatus status = { 0 };
    mt_procfs_read_status(pid, &status);
    Subject subject = { .pid = pid };
    mt_text_copy(subject.name, sizeof subject.name, status.name);
    mt_make_printable(subject.name);
    return subject;
}

static int refuse(const char *verb, const Subject *subject, const char *reason)
{
    mt_notice("cannot %s %s (pid %u): %s", verb, subject->name, subject->pid, reason);
    return MT_EXIT_USAGE;
}

static void report_pause(const char *verb, const Subject *subject, uint64_t pause_us)
{
    /* The MIPS kits have no floating point. */
    unsigned tenths = (unsigned)((pause_us + 50) / 100);
    printf("%s %s (pid %u), which was paused for %u.%u ms\n", verb, subject->name, subject->pid,
           tenths / 10, tenths % 10);
}

/* Returns the socket on which the answer will come, or a negative errno. */
static int send_question(const MtSession *session, MtAttachQuestion *question)
{
    question->question.magic = MT_GREETING_MAGIC;
    question->question.layout = MT_LAYOUT_VERSION;
    question->session_name = session->name;
    mt_autoclose int fd = mt_ask_connect(session, WAIT_SECONDS);
    if (fd >= 0 && send(fd, question, sizeof *question, MSG_NOSIGNAL) < 0)
        return -ECONNRESET;
    return mt_steal_fd(&fd);
}

/* Takes what that has returned. Returns 0 or a negative errno. */
static int receive_answer(int asked, uint32_t pid, MtAttachAnswer *answer)
{
    mt_autoclose int fd = asked;
    if (fd < 0)
        return fd;
    ssize_t size = recv(fd, answer, sizeof *answer, 0);
    if (size != sizeof *answer)
        return size > 0 ? -EPROTO : size < 0 && errno == EAGAIN ? -ETIMEDOUT : -ECONNRESET;
    answer->text[sizeof answer->text - 1] = '\0';
    MtWaits waits = { 0 };
    uint32_t count = answer->wait_count;
    if (count && count <= MT_MAX_ANSWERED_WAITS && mt_array_reserve(&waits, count)) {
        memcpy(waits.items, answer->waits, count * sizeof *waits.items);
        waits.count = count;
        mt_waits_end_in_background(&waits, pid);
    }
    mt_array_clear(&waits);
    return 0;
}

static const char *explain(int error)
{
    switch (error) {
    case -EPROTO:
        return "a collector of another version is running; stop it, or give another --listen";
    case -ETIMEDOUT:
        return "the collector does not answer; is it stopped?";
    case -EACCES:
        return "another user has taken the collector's name; give another --listen or --output";
    case -ECONNREFUSED:
    case -ECONNRESET:
        return "the collector has ended";
    default:
        return strerror(-error);
    }
}

/* Returns why they will not do, or NULL. */
static const char *read_settings(MtSettings *settings)
{
    mt_settings_parse(settings, environ);
    if (*settings->complaint)
        mt_notice("%s", settings->complaint);
    memset(settings->complaint, 0, sizeof settings->complaint);
    if (settings->no_syscalls)
        return "MEMTRACE_SYSCALLS=none needs LD_PRELOAD";
    return settings->unwind == MT_UNWIND_LIBUNWIND ? "MEMTRACE_UNWIND=libunwind needs LD_PRELOAD"
                                                   : NULL;
}

/* A collector that runs this command for a viewer names itself so. */
static bool read_given_session(MtSession *session)
{
    const char *text = getenv("MEMTRACE_SESSION");
    MtSession given;
    bool is_given = text && mt_session_parse(text, &given) && given.name;
    if (is_given)
        *session = given;
    return is_given;
}

/* Binding the name first settles a race with a shim or another command. The question is there
 * before the collector, which would otherwise find nothing to do. Returns as send_question() does.
 */
static int start_collector(const MtSession *session, MtAttachQuestion *question,
                           MtCollectorStart *start, void *context)
{
    mt_autoclose int listener =
        mt_socket_listen_local(SOCK_SEQPACKET, MT_SOCKET_SESSION, session->name);
    mt_autoclose int fd = listener < 0 ? listener : send_question(session, question);
    pid_t child = fd < 0 ? 1 : fork();
    if (child == 0)
        exit(start(context, mt_steal_fd(&listener)));
    return child < 0 ? -errno : mt_steal_fd(&fd);
}

/* What needs no collector is refused before one is started, or an output file is touched. */
static bool may_be_attached(const Subject *subject)
{
    static MtTarget target;
    bool may = mt_target_open(&target, subject->pid);
    if (!may)
        refuse("attach to", subject, target.problem);
    mt_target_close(&target);
    return may;
}

int mt_attach_command(const MtOptions *options, MtCollectorStart *start, void *context)
{
    static MtAttachQuestion question = { .question.ask = MT_ASK_TO_ATTACH };
    static MtAttachAnswer answer;
    char shim[PATH_MAX];
    const Subject subject = describe(question.pid = mt_process_name_find(options->operand));
    if (!subject.pid || !may_be_attached(&subject) || !mt_command_find_shim(shim))
        return MT_EXIT_USAGE;
    mt_text_copy(question.shim_path, sizeof question.shim_path, shim);
    const char *problem = read_settings(&question.settings);
    if (problem)
        return refuse("attach to", &subject, problem);

    MtSession session = { .uid = geteuid(),
                          .name = mt_session_name(options->output, &options->listen) };
    bool is_given = read_given_session(&session);
    int error = -EADDRINUSE;
    bool has_started = false;
    /* A collector that is just ending takes the question with it. */
    for (unsigned tries = 0;
         !has_started && tries < MAX_TRIES && (error == -EADDRINUSE || error == -ECONNRESET);
         tries++) {
        int fd = send_question(&session, &question);
        if (fd == -ECONNREFUSED && !is_given) {
            fd = start_collector(&session, &question, start, context);
            has_started = fd >= 0;
        }
        error = receive_answer(fd, subject.pid, &answer);
    }
    if (error || answer.verdict == MT_ATTACH_REFUSED)
        return refuse("attach to", &subject, error ? explain(error) : answer.text);
    if (answer.verdict == MT_ATTACH_NEEDLESS)
        printf("%s (pid %u) is traced already\n", subject.name, subject.pid);
    else
        report_pause("attached to", &subject, answer.pause_us);
    if (*answer.text && !is_given && !has_started)
        fprintf(stderr, "memtrace: %s\n", answer.text);
    return EXIT_SUCCESS;
}

/* Returns the verdict or a negative errno. A child that has just ended is no failure. */
static int detach_family(const MtSession *session, const Subject *subject, bool is_child)
{
    MtAttachQuestion question = { .question.ask = MT_ASK_TO_DETACH, .pid = subject->pid };
    MtAttachAnswer *answer = malloc(sizeof *answer);
    int error =
        answer ? receive_answer(send_question(session, &question), subject->pid, answer) : -ENOMEM;
    int verdict = error ? error : (int)answer->verdict;
    if (verdict == MT_ATTACH_REFUSED && (!is_child || mt_procfs_is_alive(subject->pid)))
        refuse("detach from", subject, answer->text);
    if (verdict == MT_ATTACH_DONE)
        report_pause("detached from", subject, answer->pause_us);
    for (uint32_t i = 0; verdict == MT_ATTACH_DONE && i < answer->child_count; i++) {
        const Subject child = describe(answer->children[i]);
        detach_family(session, &child, true);
    }
    free(answer);
    return verdict;
}

/* Its collector is gone. */
static int detach_alone(const Subject *subject)
{
    MtAttachOutcome outcome = { 0 };
    bool is_done = mt_detach(subject->pid, &outcome);
    if (is_done)
        report_pause("detached from", subject, outcome.pause_us);
    mt_waits_end_in_background(&outcome.waits, subject->pid);
    mt_array_clear(&outcome.waits);
    return is_done ? EXIT_SUCCESS : refuse("detach from", subject, outcome.problem);
}

static void detach_if_descendant(void *ancestor, const MtOrphan *orphan)
{
    MtGreeting description = { .parent_pid = orphan->pid };
    for (unsigned depth = 0;
         depth < MAX_GENERATIONS && mt_procfs_describe(description.parent_pid, &description);
         depth++) {
        if (description.parent_pid == *(const uint32_t *)ancestor) {
            const Subject child = describe(orphan->pid);
            detach_alone(&child);
            return;
        }
    }
}

/* Without a collector, only the kernel knows whose child a process is. */
static int detach_orphans(const Subject *subject)
{
    int status = detach_alone(subject);
    if (status == EXIT_SUCCESS)
        mt_orphans_visit(detach_if_descendant, &(uint32_t){ subject->pid });
    return status;
}

int mt_detach_command(const MtOptions *options)
{
    const Subject subject = describe(mt_process_name_find(options->operand));
    if (!subject.pid)
        return MT_EXIT_USAGE;
    MtSession session;
    if (!mt_orphans_find_collector(subject.pid, &session))
        return detach_orphans(&subject);
    int verdict = detach_family(&session, &subject, false);
    /* That of `memtraced run` has only a private name. */
    if (verdict == -ECONNREFUSED && read_given_session(&session))
        verdict = detach_family(&session, &subject, false);
    if (verdict == MT_ATTACH_NEEDLESS || verdict == -ECONNRESET || verdict == -ECONNREFUSED)
        return detach_orphans(&subject);
    if (verdict < 0)
        return refuse("detach from", &subject, explain(verdict));
    /* It answers the next question only once it has written the file, or by ending. */
    detach_family(&session, &(Subject){ 0 }, true);
    return verdict == MT_ATTACH_DONE ? EXIT_SUCCESS : MT_EXIT_USAGE;
}
