#include "collector/server/control.h"

#include "collector/base/autoclose.h"
#include "collector/base/notices.h"
#include "collector/base/sockets.h"
#include "collector/base/state-folder.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_LISTED_PROCESSES = 64 };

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

static void add_indented(void *text, const char *line)
{
    add_line(text, "  %s", line);
}

void mt_control_list_snapshots(MtWriter *text)
{
    static MtStoredList list;
    mt_store_list(&list);
    for (unsigned i = 0; i < list.count; i++)
        add_line(text, "  snapshot %s/%s, %" PRIu64 " bytes", mt_state_folder_path(),
                 list.items[i].name, list.items[i].bytes);
}

static void describe_collector(MtCollector *collector, MtWriter *text)
{
    if (mt_viewers_banner(&collector->viewers)) {
        add_line(text, "  %s", mt_viewers_banner(&collector->viewers));
        add_line(text, "  viewers: %u", mt_viewers_count(&collector->viewers));
    }
    if (*collector->options->output)
        add_line(text, "  recording to %s", collector->options->output);
    if (collector->options->snapshots.period_ms)
        add_line(text, "  snapshots go to %s%s", mt_state_folder_path(),
                 mt_state_folder_is_volatile() ? ", which is in RAM: a reboot loses them" : "");
    for (size_t i = 0; mt_notice_at(i); i++)
        add_line(text, "  notice: %s", mt_notice_at(i)->text);

    mt_perf_list_running(&collector->perf, add_indented, text);

    unsigned count = 0;
    for (const MtProcess *process = collector->model.processes; process; process = process->next) {
        if (process->running && ++count <= MAX_LISTED_PROCESSES)
            add_line(text, "  process %u (%s): %" PRIu64 " bytes live, %" PRIu64 " events lost%s",
                     process->pid, process->identity.name, process->heap_bytes,
                     process->lost_events, process->sample_bytes ? ", sampled" : "");
    }
    if (count > MAX_LISTED_PROCESSES)
        add_line(text, "  and %u more processes", count - MAX_LISTED_PROCESSES);
    mt_control_list_snapshots(text);
}

static void describe_scan(MtWriter *text, const MtProcess *process)
{
    const MtScans *scans = &process->scans;
    uint64_t bytes = 0;
    uint64_t blocks = 0;
    uint64_t uncertain_bytes = 0;
    for (uint32_t i = 0; i < scans->finished.leaks.rows.count; i++) {
        const MtTallyRow *row = &scans->finished.leaks.rows.items[i];
        bytes += row->kind == MT_LEAK_INTERIOR ? 0 : row->bytes;
        blocks += row->kind == MT_LEAK_INTERIOR ? 0 : row->blocks;
        uncertain_bytes += row->kind == MT_LEAK_INTERIOR ? row->bytes : 0;
    }
    if (scans->refused.id)
        add_line(text, "  process %u (%s): no scan: %s", process->pid, process->identity.name,
                 scans->refused.refusal);
    else if (scans->finished.id)
        add_line(text,
                 "  process %u (%s): %" PRIu64 " bytes in %" PRIu64
                 " blocks are unreachable, and %" PRIu64 " bytes uncertain; paused for %" PRIu64
                 " ms",
                 process->pid, process->identity.name, bytes, blocks, uncertain_bytes,
                 (scans->finished.pause_us + 500) / 1000);
}

static void scan_before_stop(MtCollector *collector, const MtQuestion *question)
{
    char label[sizeof question->label + 1] = "";
    memcpy(label, question->label, sizeof question->label);
    uint64_t pid = 0;
    if (mt_text_read_number(&(const char *){ label }, 10, &pid) && pid && pid <= INT32_MAX)
        mt_scan_before_stop(&collector->scanner, (uint32_t)pid);
}

static void describe_stop_scans(MtCollector *collector, uint64_t asked_tick, MtWriter *text)
{
    MT_FOR_EACH_RUNNING (process, &collector->model) {
        const MtScans *scans = &process->scans;
        const MtScanResult *last = scans->refused.id ? &scans->refused : &scans->finished;
        if (last->cause == MT_CAUSE_STOP && last->tick >= asked_tick)
            describe_scan(text, process);
    }
}

static void answer_with_stream(MtCollector *collector, int fd, MtAsk ask)
{
    int ends[2] = { -1, -1 };
    bool is_open = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    if (is_open && ask == MT_ASK_TO_VIEW)
        mt_viewers_adopt(&collector->viewers, mt_steal_fd(&ends[0]));
    else if (is_open)
        is_open = mt_snapshots_dump(&collector->snapshots, ends[0]);
    mt_socket_send(fd, "\n", 1, &ends[1], is_open);
    mt_close_if_open(&ends[0]);
    mt_close_if_open(&ends[1]);
}

void mt_control_answer(MtCollector *collector, int fd, const MtQuestion *question)
{
    if (question->collector && question->collector != mt_session_name(collector->options->output,
                                                                      &collector->options->listen))
        return;
    if (question->ask == MT_ASK_FOR_DUMP || question->ask == MT_ASK_TO_VIEW) {
        answer_with_stream(collector, fd, question->ask);
        return;
    }
    /* The scans come before any text, since a status that is given during one uses the buffer. */
    const uint64_t asked_tick = mt_clock.tick;
    if (question->ask == MT_ASK_FOR_SCAN)
        mt_scan_on_request(&collector->scanner, 0);
    else if (question->ask == MT_ASK_BEFORE_STOP)
        scan_before_stop(collector, question);

    static char buffer[MT_CONTROL_ANSWER_BYTES];
    MtWriter text = mt_writer(buffer, sizeof buffer);
    add_line(&text, MT_CONTROL_ANSWER_START "pid %d, using %zu of %zu KiB", (int)getpid(),
             mt_budget_used() / 1024, mt_budget_limit() / 1024);
    if (question->ask == MT_ASK_FOR_SCAN) {
        MT_FOR_EACH_RUNNING (process, &collector->model)
            describe_scan(&text, process);
    } else if (question->ask == MT_ASK_BEFORE_STOP) {
        describe_stop_scans(collector, asked_tick, &text);
    } else if (question->ask == MT_ASK_FOR_MARK) {
        mt_registry_mark(&collector->registry, question->label,
                         strnlen(question->label, sizeof question->label));
        add_line(&text, "  marked");
    } else {
        describe_collector(collector, &text);
    }
    send(fd, buffer, text.size, MSG_NOSIGNAL);
}
