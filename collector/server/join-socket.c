#include "collector/server/join-socket.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/base/doorbell.h"
#include "collector/base/notices.h"
#include "collector/base/sockets.h"
#include "collector/server/control.h"
#include "common/system-log.h"
#include "common/text.h"

#include "collector/server/collector.h"
#include <errno.h>
#include <stdio.h>

enum { MAX_OUTSIDERS = 32, GREETING_LIMIT_MS = 3000 };

void mt_join_socket_start(MtJoinSocket *join, uint64_t token, bool refuses_all)
{
    join->session_token = token;
    join->refuses_everyone = refuses_all;
    join->has_introduced_itself = join->collector->options->mode != MT_MODE_STARTED_BY_SHIM;
}

void mt_join_socket_add_socket(MtJoinSocket *join, int fd)
{
    mt_doorbell_watch(fd);
    join->listeners[join->listener_count++] = fd;
}

static bool is_owner(uid_t uid)
{
    return uid == geteuid() || uid == 0;
}

static bool is_allowed(MtJoinSocket *join, uid_t uid)
{
    for (unsigned i = 0; i < join->collector->options->allowed_count; i++) {
        if (join->collector->options->allowed_users[i] == uid)
            return true;
    }
    return is_owner(uid) || join->collector->options->allows_everyone;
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
static void write_message(MtJoinSocket *join, const MtCaller *caller, MtGreeting *greeting,
                          MtWriter *text)
{
    if (!join->has_introduced_itself && is_owner(caller->peer.uid)) {
        join->has_introduced_itself = true;
        for (size_t i = 0; mt_notice_at(i); i++)
            mt_text_join(text, mt_notice_at(i)->text, "\n", NULL);
        mt_text_join(text,
                     mt_viewers_banner_for(&join->collector->viewers, (uint32_t)caller->peer.pid,
                                           greeting->parent_pid),
                     "\n", NULL);
    }
    greeting->complaint[sizeof greeting->complaint - 1] = '\0';
    const MtNotice *notice = *greeting->complaint ? mt_notice_keep(greeting->complaint) : NULL;
    if (notice) {
        mt_text_add(text, notice->text);
        mt_system_log(notice->text);
    }
}

static bool belongs_to_next_run(MtJoinSocket *join, const MtCaller *caller,
                                const MtGreeting *greeting)
{
    if (join->collector->options->mode != MT_MODE_STARTED_BY_SHIM ||
        !*join->collector->options->output || greeting->token == join->session_token)
        return false;
    mt_registry_read_rings(&join->collector->registry);
    mt_registry_notice_ends(&join->collector->registry, true);
    MtRegistryStatus status = mt_registry_status(&join->collector->registry);
    return status.has_served && status.all_exited && is_owner(caller->peer.uid);
}

uint32_t mt_join_socket_welcome_flags(const MtJoinSocket *join)
{
    MtCollector *collector = join->collector;
    /* `memtraced run` does the waiting itself. */
    bool waits = mt_output_is_open(&collector->output) && collector->options->mode != MT_MODE_RUN;
    return (waits ? MT_WELCOME_WAIT_AT_EXIT : 0) |
           (mt_viewers_banner(&collector->viewers) ? MT_WELCOME_LISTENING : 0);
}

static void admit(MtJoinSocket *join, const MtCaller *caller, MtGreeting *greeting)
{
    /* Its parent has an earlier collector, whose serial numbers mean nothing here. */
    if (greeting->forked_from && greeting->token != join->session_token) {
        greeting->forked_from = 0;
        greeting->flags |= MT_JOIN_LATE;
    }
    MtProcess *process;
    mt_autoclose int ring_fd = mt_registry_join(&join->collector->registry, greeting,
                                                (uint32_t)caller->peer.pid, &process);
    if (ring_fd < 0) {
        mt_notice("the collector has no room for another process: %s", strerror(-ring_fd));
        refuse(caller->fd, "the collector has no room for another process");
        return;
    }
    process->uid = caller->peer.uid;
    if (!is_owner(caller->peer.uid))
        join->collector->serves_only_public_files = true;
    mt_perf_join(&join->collector->perf, process, is_owner(caller->peer.uid));
    MtWelcome welcome = {
        .serial = process->serial,
        .flags = mt_join_socket_welcome_flags(join),
        .token = join->session_token,
        .collector_pid = (uint32_t)getpid(),
        .own_pid = (uint32_t)caller->peer.pid,
    };
    bool is_viewed = mt_viewers_count(&join->collector->viewers) ||
                     (process->parent && mt_viewers_ever_came(&join->collector->viewers));
    atomic_store(&process->running->reader.ring->viewed, is_viewed);
    MtWriter message = mt_writer(welcome.message, sizeof welcome.message);
    write_message(join, caller, greeting, &message);
    send_welcome(caller->fd, &welcome, ring_fd);
}

/* A question may start a scan, which serves callers itself, so it waits until the list is at rest.
 */
static void put_off(MtJoinSocket *join, const MtCaller *caller, const MtAttachQuestion *question)
{
    join->questions[join->question_count++] = (MtOpenQuestion){ dup(caller->fd), *question };
}

static bool must_pause(const MtJoinSocket *join)
{
    return join->is_superseded || (join->question_count == MT_MAX_QUESTIONS && !join->scanned_pid);
}

/* Anything else could end the scanned process's record, or start another scan. */
static bool can_answer_during_scan(MtJoinSocket *join, const MtCaller *caller)
{
    MtGreeting greeting;
    ssize_t size = recv(caller->fd, &greeting, sizeof greeting, MSG_PEEK);
    if (size == sizeof(MtQuestion))
        return greeting.ask == MT_ASK_FOR_STATUS;
    return size == sizeof greeting && greeting.ask == MT_ASK_TO_JOIN &&
           greeting.token == join->session_token && (uint32_t)caller->peer.pid != join->scanned_pid;
}

static bool is_about_attaching(uint32_t ask)
{
    return ask == MT_ASK_TO_ATTACH || ask == MT_ASK_TO_DETACH;
}

static size_t packet_bytes(uint32_t ask)
{
    if (ask == MT_ASK_TO_JOIN)
        return sizeof(MtGreeting);
    return is_about_attaching(ask) ? sizeof(MtAttachQuestion) : sizeof(MtQuestion);
}

/* Returns false if the caller has said nothing yet, or must wait. */
static bool answer(MtJoinSocket *join, const MtCaller *caller)
{
    if (join->scanned_pid && !can_answer_during_scan(join, caller))
        return false;
    union {
        MtAttachQuestion question;
        MtGreeting greeting;
    } packet = { .greeting = { 0 } };
    ssize_t size = recv(caller->fd, &packet, sizeof packet, MSG_TRUNC);
    if (size <= 0)
        return size == 0 || errno != EAGAIN;
    MtGreeting *greeting = &packet.greeting;
    bool is_question = greeting->ask != MT_ASK_TO_JOIN;
    if ((size_t)size != packet_bytes(greeting->ask) || greeting->magic != MT_GREETING_MAGIC ||
        greeting->layout != MT_LAYOUT_VERSION)
        refuse(caller->fd, "");
    else if (greeting->ask == MT_ASK_FOR_STATUS && is_owner(caller->peer.uid))
        mt_control_answer(join->collector, caller->fd, &packet.question.question);
    else if (is_question && is_owner(caller->peer.uid))
        put_off(join, caller, &packet.question);
    else if (is_question ||
             (!is_allowed(join, caller->peer.uid) && greeting->token != join->session_token))
        refuse(caller->fd, "the collector does not serve this user");
    else if (join->refuses_everyone)
        refuse(caller->fd, latest_notice());
    else if (greeting->pointer_bytes != 4 && greeting->pointer_bytes != sizeof(void *))
        refuse(caller->fd, "a 32-bit memtraced cannot serve a 64-bit program");
    else if (!(join->is_superseded = belongs_to_next_run(join, caller, greeting)))
        admit(join, caller, greeting);
    return !join->is_superseded;
}

static void remove_caller(MtJoinSocket *join, unsigned position)
{
    close(join->callers[position].fd);
    join->caller_count--;
    memmove(&join->callers[position], &join->callers[position + 1],
            (join->caller_count - position) * sizeof *join->callers);
}

/* Other users get only some of the places, so that they cannot keep the owner's programs out. */
static void limit_outsiders(MtJoinSocket *join)
{
    unsigned count = 0;
    for (unsigned i = join->caller_count; i-- > 0;) {
        if (!is_owner(join->callers[i].peer.uid) && ++count > MAX_OUTSIDERS)
            remove_caller(join, i);
    }
}

static void accept_from(MtJoinSocket *join, int listener)
{
    for (unsigned count = 0;; count++) {
        if (count == MT_MAX_CALLERS || join->caller_count == MT_MAX_CALLERS || must_pause(join)) {
            join->has_more_to_accept = true;
            return;
        }
        MtCaller caller = { .opened_ms = mt_clock.now_ms };
        caller.fd = mt_socket_accept(listener, &caller.peer);
        if (caller.fd < 0)
            return;
        join->callers[join->caller_count++] = caller;
        bool is_done = answer(join, &caller);
        if (!is_done && !join->is_superseded) {
            mt_doorbell_watch(caller.fd);
            is_done = answer(join, &caller);
        }
        if (is_done)
            remove_caller(join, join->caller_count - 1);
        else
            limit_outsiders(join);
    }
}

static void serve_callers(MtJoinSocket *join)
{
    for (unsigned i = 0; i < join->caller_count && !must_pause(join);) {
        if (answer(join, &join->callers[i]) ||
            (!join->is_superseded && !join->scanned_pid &&
             mt_clock.now_ms - join->callers[i].opened_ms > GREETING_LIMIT_MS))
            remove_caller(join, i);
        else
            i++;
    }
    join->has_more_to_accept = false;
    for (unsigned i = 0; i < join->listener_count; i++)
        accept_from(join, join->listeners[i]);
}

void mt_join_socket_serve(MtJoinSocket *join)
{
    serve_callers(join);
    for (unsigned i = 0; i < join->question_count; i++) {
        MtOpenQuestion *open = &join->questions[i];
        if (is_about_attaching(open->packet.question.ask))
            mt_attaching_answer(join->collector, open->fd, &open->packet);
        else
            mt_control_answer(join->collector, open->fd, &open->packet.question);
        close(open->fd);
    }
    join->question_count = 0;
}

void mt_join_socket_serve_during_scan(MtJoinSocket *join, uint32_t pid)
{
    join->scanned_pid = pid;
    serve_callers(join);
    join->scanned_pid = 0;
    join->has_more_to_accept = true;
}

bool mt_join_socket_needs_polling(const MtJoinSocket *join)
{
    return join->has_more_to_accept;
}

bool mt_join_socket_has_callers(const MtJoinSocket *join)
{
    for (unsigned i = 0; i < join->caller_count; i++) {
        if (is_owner(join->callers[i].peer.uid))
            return true;
    }
    return false;
}

bool mt_join_socket_is_superseded(const MtJoinSocket *join)
{
    return join->is_superseded;
}
