#include "collector/server/join-socket.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/base/doorbell.h"
#include "collector/base/notices.h"
#include "collector/base/sockets.h"
#include "collector/ingest/registry.h"
#include "collector/perf/perf.h"
#include "collector/server/control.h"
#include "collector/server/file-transfer.h"
#include "collector/server/viewers.h"
#include "collector/snapshots/output.h"
#include "common/system-log.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>

enum { MAX_CALLERS = 128, MAX_OUTSIDERS = 32, MAX_QUESTIONS = 4, GREETING_LIMIT_MS = 3000 };

typedef struct {
    int fd;
    struct ucred peer;
    uint64_t opened_ms;
} Caller;

typedef struct {
    int fd;
    MtGreeting greeting;
} Question;

static const MtOptions *options;
static uint64_t session_token;
static bool refuses_everyone;
static int listeners[2];
static unsigned listener_count;
static Caller callers[MAX_CALLERS]; /* Connected, but silent so far. Oldest first. */
static unsigned caller_count;
static bool has_more_to_accept;
static bool is_superseded;
static Question questions[MAX_QUESTIONS];
static unsigned question_count;
static uint32_t scanned_pid;
static bool has_introduced_itself;

void mt_reception_init(const MtOptions *given, uint64_t token, bool refuses_all)
{
    options = given;
    session_token = token;
    refuses_everyone = refuses_all;
    has_introduced_itself = options->mode != MT_MODE_STARTED_BY_SHIM;
}

void mt_reception_add_socket(int fd)
{
    mt_doorbell_watch(fd);
    listeners[listener_count++] = fd;
}

static bool is_owner(uid_t uid)
{
    return uid == geteuid() || uid == 0;
}

static bool is_allowed(uid_t uid)
{
    for (unsigned i = 0; i < options->allowed_count; i++) {
        if (options->allowed_users[i] == uid)
            return true;
    }
    return is_owner(uid) || options->allows_everyone;
}

static void send_welcome(int fd, MtWelcome *welcome, int ring_fd)
{
    welcome->magic = MT_GREETING_MAGIC;
    welcome->layout = MT_LAYOUT_VERSION;
    const int fds[] = { ring_fd, mt_doorbell_fd() };
    if (!mt_socket_send(fd, welcome, sizeof *welcome, fds, ring_fd >= 0 ? 2 : 0) && ring_fd >= 0)
        mt_notice("a process gave up waiting for the collector and ran untraced");
}

static void refuse(int fd, const char *reason)
{
    MtWelcome welcome = { 0 };
    mt_text_copy(welcome.message, sizeof welcome.message, reason);
    send_welcome(fd, &welcome, -1);
}

static const char *latest_notice(void)
{
    size_t count = 0;
    while (mt_notice_at(count))
        count++;
    return count ? mt_notice_at(count - 1)->text : "";
}

/* A collector that the shim started has no terminal, so its first process speaks for it. */
static void write_message(const Caller *caller, MtGreeting *greeting, MtWriter *text)
{
    if (!has_introduced_itself && is_owner(caller->peer.uid)) {
        has_introduced_itself = true;
        for (size_t i = 0; mt_notice_at(i); i++)
            mt_text_join(text, mt_notice_at(i)->text, "\n", NULL);
        mt_text_join(text, mt_viewers_banner_for((uint32_t)caller->peer.pid, greeting->parent_pid),
                     "\n", NULL);
    }
    greeting->complaint[sizeof greeting->complaint - 1] = '\0';
    const MtNotice *notice = *greeting->complaint ? mt_notice_keep(greeting->complaint) : NULL;
    if (notice) {
        mt_text_add(text, notice->text);
        mt_system_log(notice->text);
    }
}

static bool belongs_to_next_run(const Caller *caller, const MtGreeting *greeting)
{
    if (options->mode != MT_MODE_STARTED_BY_SHIM || !*options->output ||
        greeting->token == session_token)
        return false;
    mt_registry_read_rings();
    mt_registry_notice_ends(true);
    MtCensus census = mt_registry_census();
    return census.has_served && census.all_exited && is_owner(caller->peer.uid);
}

static void admit(const Caller *caller, MtGreeting *greeting)
{
    MtProcess *process;
    mt_autoclose int ring_fd = mt_registry_join(greeting, (uint32_t)caller->peer.pid, &process);
    if (ring_fd < 0) {
        mt_notice("the collector has no room for another process: %s", strerror(-ring_fd));
        refuse(caller->fd, "the collector has no room for another process");
        return;
    }
    process->uid = caller->peer.uid;
    if (!is_owner(caller->peer.uid))
        mt_pieces_restrict();
    mt_perf_join(process, is_owner(caller->peer.uid));
    MtWelcome welcome = {
        .serial = process->serial,
        .token = session_token,
        .collector_pid = (uint32_t)getpid(),
        .own_pid = (uint32_t)caller->peer.pid,
    };
    /* `memtraced run` does the waiting itself. */
    if (mt_output_is_open() && options->mode != MT_MODE_RUN)
        welcome.flags |= MT_WELCOME_WAIT_AT_EXIT;
    if (mt_viewers_banner())
        welcome.flags |= MT_WELCOME_LISTENING;
    bool is_viewed = mt_viewers_count() || (process->parent && mt_viewers_ever_came());
    atomic_store(&process->running->reader.ring->viewed, is_viewed);
    MtWriter message = mt_writer(welcome.message, sizeof welcome.message);
    write_message(caller, greeting, &message);
    send_welcome(caller->fd, &welcome, ring_fd);
}

/* It may start a scan, which serves callers itself, so it waits until the list is at rest. */
static void put_off(const Caller *caller, const MtGreeting *greeting)
{
    questions[question_count++] = (Question){ dup(caller->fd), *greeting };
}

static bool must_pause(void)
{
    return is_superseded || (question_count == MAX_QUESTIONS && !scanned_pid);
}

/* Anything else could end the scanned process's record, or start another scan. */
static bool can_join_during_scan(const Caller *caller)
{
    MtGreeting greeting;
    return recv(caller->fd, &greeting, sizeof greeting, MSG_PEEK) == sizeof greeting &&
           greeting.ask == MT_ASK_TO_JOIN && greeting.token == session_token &&
           (uint32_t)caller->peer.pid != scanned_pid;
}

/* Returns false if the caller has said nothing yet, or must wait. */
static bool answer(const Caller *caller)
{
    if (scanned_pid && !can_join_during_scan(caller))
        return false;
    MtGreeting greeting = { 0 };
    ssize_t size = recv(caller->fd, &greeting, sizeof greeting, MSG_TRUNC);
    if (size <= 0)
        return size == 0 || errno != EAGAIN;
    if (size != sizeof greeting || greeting.magic != MT_GREETING_MAGIC ||
        greeting.layout != MT_LAYOUT_VERSION)
        refuse(caller->fd, "");
    else if (greeting.ask != MT_ASK_TO_JOIN && is_owner(caller->peer.uid))
        put_off(caller, &greeting);
    else if (greeting.ask != MT_ASK_TO_JOIN ||
             (!is_allowed(caller->peer.uid) && greeting.token != session_token))
        refuse(caller->fd, "the collector does not serve this user");
    else if (refuses_everyone)
        refuse(caller->fd, latest_notice());
    else if (greeting.pointer_bytes != 4 && greeting.pointer_bytes != sizeof(void *))
        refuse(caller->fd, "a 32-bit memtraced cannot serve a 64-bit program");
    else if (!(is_superseded = belongs_to_next_run(caller, &greeting)))
        admit(caller, &greeting);
    return !is_superseded;
}

static void remove_caller(unsigned position)
{
    close(callers[position].fd);
    caller_count--;
    memmove(&callers[position], &callers[position + 1],
            (caller_count - position) * sizeof *callers);
}

/* Other users get only some of the places, so that they cannot keep the owner's programs out. */
static void limit_outsiders(void)
{
    unsigned count = 0;
    for (unsigned i = caller_count; i-- > 0;) {
        if (!is_owner(callers[i].peer.uid) && ++count > MAX_OUTSIDERS)
            remove_caller(i);
    }
}

static void accept_from(int listener)
{
    for (unsigned count = 0;; count++) {
        if (count == MAX_CALLERS || caller_count == MAX_CALLERS || must_pause()) {
            has_more_to_accept = true;
            return;
        }
        Caller caller = { .opened_ms = mt_clock.now_ms };
        caller.fd = mt_socket_accept(listener, &caller.peer);
        if (caller.fd < 0)
            return;
        callers[caller_count++] = caller;
        bool is_done = answer(&caller);
        if (!is_done && !is_superseded) {
            mt_doorbell_watch(caller.fd);
            is_done = answer(&caller);
        }
        if (is_done)
            remove_caller(caller_count - 1);
        else
            limit_outsiders();
    }
}

static void serve_callers(void)
{
    for (unsigned i = 0; i < caller_count && !must_pause();) {
        if (answer(&callers[i]) || (!is_superseded && !scanned_pid &&
                                    mt_clock.now_ms - callers[i].opened_ms > GREETING_LIMIT_MS))
            remove_caller(i);
        else
            i++;
    }
    has_more_to_accept = false;
    for (unsigned i = 0; i < listener_count; i++)
        accept_from(listeners[i]);
}

void mt_reception_serve(void)
{
    serve_callers();
    for (unsigned i = 0; i < question_count; i++) {
        mt_control_answer(questions[i].fd, &questions[i].greeting, options);
        close(questions[i].fd);
    }
    question_count = 0;
}

void mt_reception_serve_during_scan(uint32_t pid)
{
    scanned_pid = pid;
    serve_callers();
    scanned_pid = 0;
    has_more_to_accept = true;
}

bool mt_reception_needs_polling(void)
{
    return has_more_to_accept;
}

bool mt_reception_has_callers(void)
{
    for (unsigned i = 0; i < caller_count; i++) {
        if (is_owner(callers[i].peer.uid))
            return true;
    }
    return false;
}

bool mt_reception_is_superseded(void)
{
    return is_superseded;
}
