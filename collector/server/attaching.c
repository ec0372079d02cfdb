#include "collector/server/attaching.h"

#include "collector/attach/attach.h"
#include "collector/base/procfs.h"
#include "collector/scan/occasions.h"
#include "collector/server/collector.h"
#include "common/text.h"

#include <unistd.h>

static MtProcess *find_running(MtCollector *collector, uint32_t pid)
{
    mt_registry_notice_ends(&collector->registry, true);
    MtProcess *process = mt_model_find_pid(&collector->model, pid);
    return process && process->running ? process : NULL;
}

static bool belongs_to_owner(uint32_t pid)
{
    char status[1024] = "";
    uint64_t uid;
    mt_procfs_read_text(pid, "status", status, sizeof status);
    return mt_procfs_find_number(status, "\nUid:", 10, &uid) && (uid == 0 || uid == geteuid());
}

static MtAttachVerdict attach(MtCollector *collector, const MtAttachQuestion *question,
                              MtAttachOutcome *outcome)
{
    if (find_running(collector, question->pid))
        return MT_ATTACH_NEEDLESS;
    const MtAttachOrder order = {
        .pid = question->pid,
        .shim_path = question->shim_path,
        .settings = &question->settings,
        .session = { .uid = geteuid(),
                     .name = question->session_name,
                     .token = collector->join_socket.session_token },
        .welcome_flags = mt_join_socket_welcome_flags(&collector->join_socket),
    };
    MtProcess *process = mt_attach(&collector->registry, &order, outcome);
    if (!process)
        return MT_ATTACH_REFUSED;
    /* It is the owner who has asked for this process, whoever runs it. */
    process->uid = geteuid();
    collector->serves_only_public_files |= !belongs_to_owner(process->pid);
    mt_perf_join(&collector->perf, process, true);
    process->running->waits = outcome->waits;
    outcome->waits = (MtWaits){ 0 };
    return MT_ATTACH_DONE;
}

/* Those in between may have ended. */
static bool is_forked_from(const MtProcess *process, uint32_t serial)
{
    while (process && process->origin == MT_ORIGIN_FORK && process->parent != serial)
        process = process->parent < process->serial
                      ? mt_model_find_serial(process->model, process->parent)
                      : NULL;
    return process && process->origin == MT_ORIGIN_FORK;
}

static void list_children(MtCollector *collector, uint32_t serial, MtAttachAnswer *answer)
{
    MT_FOR_EACH_RUNNING (process, &collector->model) {
        if (is_forked_from(process, serial) && answer->child_count < MT_MAX_ANSWERED_CHILDREN)
            answer->children[answer->child_count++] = process->pid;
    }
}

static MtAttachVerdict detach(MtCollector *collector, uint32_t pid, MtAttachOutcome *outcome,
                              MtAttachAnswer *answer)
{
    MtProcess *process = find_running(collector, pid);
    if (!process || !(process->flags & MT_PROCESS_FLAG_ATTACHED))
        return MT_ATTACH_NEEDLESS;
    /* As at any end, this is the last chance to learn what has leaked and who holds the rest. */
    if (!(process->identity.flags & MT_JOIN_NO_SCANS) && !process->running->exit.has_begun)
        mt_scan(&collector->scanner, process, MT_CAUSE_REQUEST);
    outcome->waits = process->running->waits;
    process->running->waits = (MtWaits){ 0 };
    if (!mt_detach(pid, outcome))
        return MT_ATTACH_REFUSED;
    list_children(collector, process->serial, answer);
    mt_registry_end_detached(&collector->registry, process);
    return MT_ATTACH_DONE;
}

void mt_attaching_answer(MtCollector *collector, int fd, MtAttachQuestion *question)
{
    question->shim_path[sizeof question->shim_path - 1] = '\0';
    question->settings.events[sizeof question->settings.events - 1] = '\0';
    question->settings.complaint[0] = '\0';
    MtAttachOutcome outcome = { 0 };
    MtAttachAnswer answer = { .collector_pid = (uint32_t)getpid() };
    answer.verdict = question->question.ask == MT_ASK_TO_ATTACH
                         ? attach(collector, question, &outcome)
                         : detach(collector, question->pid, &outcome, &answer);
    mt_clock_update();
    answer.pause_us = outcome.pause_us;
    const char *banner = mt_viewers_banner(&collector->viewers);
    mt_text_copy(answer.text, sizeof answer.text,
                 answer.verdict == MT_ATTACH_REFUSED ? outcome.problem
                 : banner                            ? banner
                                                     : "");
    for (; answer.wait_count < outcome.waits.count && answer.wait_count < MT_MAX_ANSWERED_WAITS;
         answer.wait_count++)
        answer.waits[answer.wait_count] = outcome.waits.items[answer.wait_count];
    mt_array_clear(&outcome.waits);
    send(fd, &answer, sizeof answer, MSG_NOSIGNAL);
}
