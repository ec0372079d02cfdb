#include "collector/server/process-requests.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/base/notices.h"
#include "collector/base/process-name.h"
#include "collector/base/shared-memory.h"
#include "collector/device/process-list.h"
#include "collector/server/collector.h"
#include "common/process-requests.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { LIMIT_MS = 10 * 60 * 1000, MESSAGES_BYTES = 4 * MT_NOTICE_BYTES };

#define NEEDS_CONSENT                                                                       \
    "inspecting and attaching need the device's consent: connect through ssh://, or start " \
    "the collector with --allow-events all or MEMTRACE_ALLOW_EVENTS=all"

typedef struct {
    const char *refusal;
    const char *remark;
    uint32_t pid;
    uint32_t serial;
    uint64_t result_bytes;
} Answer;

bool mt_process_requests_are_allowed(const MtProcessRequests *requests, bool is_trusted)
{
    return is_trusted || requests->collector->options->perf.consent == MT_CONSENT_ALL;
}

static void send_answer(MtSink *viewer, uint64_t id, const Answer *answer)
{
    if (viewer->has_end)
        return;
    MtEncoder encoder = mt_encoder_for(viewer);
    MtWriter *writer = mt_encoder_record(&encoder, (MtRecordType)MT_RECORD_PROCESS_ANSWER);
    mt_record_number(writer, MT_PROCESS_ANSWER_ID, id);
    if (answer->refusal)
        mt_record_string(writer, MT_PROCESS_ANSWER_REFUSAL, answer->refusal);
    if (answer->remark)
        mt_record_string(writer, MT_PROCESS_ANSWER_REMARK, answer->remark);
    mt_record_number(writer, MT_PROCESS_ANSWER_PID, answer->pid);
    mt_record_number(writer, MT_PROCESS_ANSWER_SERIAL, answer->serial);
    mt_record_number(writer, MT_PROCESS_ANSWER_RESULT_BYTES, answer->result_bytes);
    mt_record_end(writer);
    mt_encoder_flush(&encoder);
}

static void release(MtProcessRequest *request)
{
    mt_close_if_open(&request->report_fd);
    mt_close_if_open(&request->result_fd);
    *request = (MtProcessRequest){ 0 };
}

static bool has_result(uint64_t type)
{
    return type == MT_RECORD_ASK_LIST || type == MT_RECORD_ASK_INSPECT;
}

/* It is the end of the socket's abstract address. */
static uint64_t read_session_name(const MtJoinSocket *join)
{
    struct sockaddr_un address = { 0 };
    socklen_t length = sizeof address - 1;
    uint64_t name = 0;
    if (join->listener_count &&
        getsockname(join->listeners[0], (struct sockaddr *)&address, &length) == 0)
        mt_procfs_find_number(&address.sun_path[1], "/" MT_SOCKET_SESSION "/", 10, &name);
    return name;
}

static void name_collector(const MtCollector *collector)
{
    const MtSession session = {
        .settings = mt_session_settings(getenv("MEMTRACE_OUTPUT"), getenv("MEMTRACE_LISTEN")),
        .uid = geteuid(),
        .name = read_session_name(&collector->join_socket),
        .token = collector->join_socket.session_token,
    };
    char value[MT_SESSION_TEXT_BYTES + 1];
    MtWriter text = mt_writer(value, sizeof value);
    mt_session_format(&text, &session);
    setenv("MEMTRACE_SESSION", value, true);
}

/* In the child. The viewer's word never reaches the command, which gets only a number. */
static int become_command(uint64_t type, const char *word)
{
    uint32_t pid = mt_process_name_find(word);
    if (!pid)
        return MT_EXIT_USAGE;
    fprintf(stderr, "%c%u\n", '\0', pid);
    char number[16];
    snprintf(number, sizeof number, "%u", pid);
    if (type == MT_RECORD_ASK_INSPECT)
        execl("/proc/self/exe", "memtraced", "inspect", "-o", "-", number, (char *)NULL);
    else
        execl("/proc/self/exe", "memtraced", type == MT_RECORD_ASK_ATTACH ? "attach" : "detach",
              number, (char *)NULL);
    mt_notice("the collector cannot run its own program: %s", strerror(errno));
    return MT_EXIT_USAGE;
}

static int work_in_child(const MtCollector *collector, const MtProcessRequest *request,
                         const char *word, int report_fd)
{
    dup2(request->result_fd >= 0 ? request->result_fd : report_fd, STDOUT_FILENO);
    dup2(report_fd, STDERR_FILENO);
    name_collector(collector);
    mt_procfs_close_all_but(-1);
    if (request->type != MT_RECORD_ASK_LIST)
        return become_command(request->type, word);
    if (mt_process_list_write(&collector->device, request->is_allowed, STDOUT_FILENO))
        return EXIT_SUCCESS;
    mt_notice("there is no room for the list of processes");
    return MT_EXIT_USAGE;
}

static bool start_child(const MtCollector *collector, MtProcessRequest *request, const char *word)
{
    if (has_result(request->type) && (request->result_fd = mt_shared_memory_create_file()) < 0)
        return false;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    mt_autoclose int writing_fd = ends[1];
    request->report_fd = ends[0];
    request->child = fork();
    if (request->child == 0)
        _exit(work_in_child(collector, request, word, writing_fd));
    return request->child > 0;
}

/* Commands take turns: two inspections at once could need more memory than the device has. */
static MtProcessRequest *find_place(MtProcessRequests *requests, const MtSink *viewer,
                                    uint64_t type)
{
    MtProcessRequest *place = NULL;
    for (size_t i = 0; i < MT_MAX_PROCESS_REQUESTS; i++) {
        MtProcessRequest *each = &requests->items[i];
        bool is_replaced = each->viewer == viewer && each->type == type;
        if (each->child &&
            (is_replaced || (each->type != MT_RECORD_ASK_LIST && type != MT_RECORD_ASK_LIST)))
            return NULL;
        if (is_replaced)
            release(each);
        if (!each->type)
            place = each;
    }
    return place;
}

static const char *check(const MtCollector *collector, bool is_allowed, const MtRecord *request)
{
    MtCursor word = request->bytes[MT_ASK_PROCESS_WORD];
    size_t size = mt_cursor_left(&word);
    if (request->type == MT_RECORD_ASK_LIST)
        return NULL;
    if (!is_allowed)
        return NEEDS_CONSENT;
    if (!size || size > MT_MAX_PROCESS_WORD_BYTES || memchr(word.next, '\0', size))
        return "that is not the number or the name of a process";
    if (request->type != MT_RECORD_ASK_INSPECT && !collector->join_socket.listener_count)
        return "the collector that was named is not running; only its snapshots are served";
    return NULL;
}

void mt_process_requests_start(MtProcessRequests *requests, MtSink *viewer, bool is_trusted,
                               const MtRecord *request)
{
    uint64_t id = request->number[MT_ASK_PROCESS_ID];
    bool is_allowed = mt_process_requests_are_allowed(requests, is_trusted);
    const char *refusal = check(requests->collector, is_allowed, request);
    MtProcessRequest *place = refusal ? NULL : find_place(requests, viewer, request->type);
    if (!place) {
        send_answer(viewer, id,
                    &(Answer){ .refusal = refusal ? refusal
                                                  : "the device is busy with an earlier request; "
                                                    "try again in a moment" });
        return;
    }
    char word[MT_MAX_PROCESS_WORD_BYTES + 1] = "";
    MtCursor given = request->bytes[MT_ASK_PROCESS_WORD];
    MtWriter copy = mt_writer(word, sizeof word - 1);
    mt_writer_bytes(&copy, given.next, mt_cursor_left(&given));
    *place = (MtProcessRequest){ .type = request->type,
                                 .id = id,
                                 .viewer = viewer,
                                 .is_allowed = is_allowed,
                                 .started_ms = mt_clock.now_ms,
                                 .report_fd = -1,
                                 .result_fd = -1 };
    if (start_child(requests->collector, place, word))
        return;
    char problem[MT_NOTICE_BYTES];
    snprintf(problem, sizeof problem, "the collector cannot start the work: %s", strerror(errno));
    send_answer(viewer, id, &(Answer){ .refusal = problem });
    release(place);
}

/* Joins the child's lines, without the "memtrace: " before each. Returns the pid, or 0. */
static uint32_t read_report(int fd, MtWriter *messages)
{
    static const char prefix[] = "memtrace: ";
    char report[MESSAGES_BYTES] = "";
    ssize_t size = read(fd, report, sizeof report - 1);
    const char *text = report;
    uint64_t pid = 0;
    if (size > 0 && !*text++)
        mt_text_read_number(&text, 10, &pid);
    char *lines = pid ? &report[text - report] : report;
    for (char *rest, *line = strtok_r(lines, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        line += strncmp(line, prefix, sizeof prefix - 1) == 0 ? sizeof prefix - 1 : 0;
        mt_text_join(messages, messages->size ? "; " : "", line, NULL);
    }
    return (uint32_t)pid;
}

static void explain_failure(const MtProcessRequest *request, int status, MtWriter *messages)
{
    if (messages->size && !WIFSIGNALED(status))
        return;
    mt_text_add(messages, messages->size ? "; " : "");
    if (mt_clock.now_ms - request->started_ms >= LIMIT_MS) {
        mt_text_add(messages, "it was given up after ten minutes");
    } else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
        mt_text_add(messages, "memtraced was killed, perhaps for lack of memory");
    } else {
        mt_text_add(messages, WIFSIGNALED(status) ? "memtraced ended with signal "
                                                  : "memtraced ended with status ");
        mt_text_number(messages, WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status), 10);
    }
}

static void conclude(MtCollector *collector, MtProcessRequest *request, int status)
{
    char text[MESSAGES_BYTES] = "";
    MtWriter messages = mt_writer(text, sizeof text);
    Answer answer = { .pid = read_report(request->report_fd, &messages) };
    mt_close_if_open(&request->report_fd);
    const MtProcess *traced = mt_device_find_traced(&collector->device, answer.pid);
    answer.serial = traced ? traced->serial : 0;
    if (traced && request->type == MT_RECORD_ASK_ATTACH)
        mt_notice_withdraw(MT_STARTED_FOR_VIEWER);
    if (status) {
        explain_failure(request, status, &messages);
        answer.refusal = text;
    } else {
        off_t size = request->result_fd >= 0 ? lseek(request->result_fd, 0, SEEK_END) : 0;
        answer.result_bytes = size > 0 ? (uint64_t)size : 0;
        answer.remark = request->is_allowed ? text : NEEDS_CONSENT;
    }
    if (request->viewer) {
        /* The viewer hears of a process before it gets its serial. */
        if (traced)
            mt_stream_flush(&collector->stream);
        send_answer(request->viewer, request->id, &answer);
    }
    if (!request->viewer || !answer.result_bytes)
        release(request);
}

void mt_process_requests_tend(MtProcessRequests *requests)
{
    for (size_t i = 0; i < MT_MAX_PROCESS_REQUESTS; i++) {
        MtProcessRequest *each = &requests->items[i];
        int status = 0;
        if (each->child && waitpid(each->child, &status, WNOHANG) == each->child) {
            each->child = 0;
            conclude(requests->collector, each, status);
        } else if (each->child && mt_clock.now_ms - each->started_ms >= LIMIT_MS) {
            kill(each->child, SIGKILL);
        }
    }
}

int mt_process_requests_open_result(MtProcessRequests *requests, const MtSink *viewer, uint64_t id,
                                    uint64_t offset)
{
    for (size_t i = 0; i < MT_MAX_PROCESS_REQUESTS; i++) {
        MtProcessRequest *each = &requests->items[i];
        if (each->viewer != viewer || each->id != id || each->child)
            continue;
        int fd = fcntl(each->result_fd, F_DUPFD_CLOEXEC, 0);
        if (fd < 0)
            return -errno;
        if (offset + MT_MAX_PIECE_BYTES >= (uint64_t)lseek(fd, 0, SEEK_END))
            release(each);
        return fd;
    }
    return -ECONNRESET; /* A result goes with the connection that asked for it. */
}

void mt_process_requests_viewer_left(MtProcessRequests *requests, const MtSink *viewer)
{
    for (size_t i = 0; i < MT_MAX_PROCESS_REQUESTS; i++) {
        MtProcessRequest *each = &requests->items[i];
        if (each->viewer == viewer && each->child)
            each->viewer = NULL;
        else if (each->viewer == viewer)
            release(each);
    }
}
