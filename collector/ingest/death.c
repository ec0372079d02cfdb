#include "collector/ingest/death.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/base/procfs.h"
#include "collector/model/model.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { LOG_READ_ALL = 3, LOG_BYTES = 32 << 10, PORTABLE_SIGKILL = 9, REPORT_DELAY_TICKS = 2000 };

/* From linux/netlink.h, cn_proc.h and filter.h, which a musl toolchain may lack. */
enum { CONNECTOR = 11, PROCESS_EVENTS = 1, MESSAGE_DONE = 3, START_LISTENING = 1 };
enum { LOAD_WORD = 0x20, JUMP_IF_EQUAL = 0x15, RETURN = 0x06 };
#define EXIT_EVENT 0x80000000U

typedef struct {
    uint16_t family;
    uint32_t port;
    uint32_t groups;
} NetlinkAddress;

typedef struct {
    uint32_t bytes;
    uint16_t type;
    uint16_t flags;
    uint32_t sequence_and_port[2];
    uint32_t id[2];
    uint32_t sequence_and_ack[2];
    uint16_t payload_bytes;
    uint32_t what; /* Or the request. */
    uint32_t cpu_and_time[3];
    uint32_t tid;
    uint32_t pid;
    uint32_t status;
} ProcessEvent;

int mt_portable_signal(int number)
{
    /* MIPS differs in these. */
    static const struct {
        int own;
        int portable;
    } differing[] = { { SIGBUS, 7 },   { SIGUSR1, 10 },   { SIGUSR2, 12 }, { SIGXCPU, 24 },
                      { SIGXFSZ, 25 }, { SIGVTALRM, 26 }, { SIGPROF, 27 }, { SIGIO, 29 },
                      { SIGPWR, 30 },  { SIGSYS, 31 } };
    for (size_t i = 0; i < sizeof differing / sizeof *differing; i++) {
        if (differing[i].own == number)
            return differing[i].portable;
    }
    return number;
}

/* So that the forks and clean exits of a busy device do not fill the socket. */
static bool take_only_failures(int fd)
{
    const struct {
        uint16_t code;
        uint8_t if_true;
        uint8_t if_false;
        uint32_t operand;
    } steps[] = {
        { LOAD_WORD, 0, 0, offsetof(ProcessEvent, what) },
        { JUMP_IF_EQUAL, 0, 3, htonl(EXIT_EVENT) },
        { LOAD_WORD, 0, 0, offsetof(ProcessEvent, status) },
        { JUMP_IF_EQUAL, 1, 0, 0 },
        { RETURN, 0, 0, sizeof(ProcessEvent) },
        { RETURN, 0, 0, 0 },
    };
    const struct {
        unsigned short count;
        const void *steps;
    } filter = { sizeof steps / sizeof *steps, steps };
    return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) == 0;
}

int mt_death_listen(void)
{
    mt_autoclose int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, CONNECTOR);
    const NetlinkAddress address = { .family = AF_NETLINK, .groups = PROCESS_EVENTS };
    const ProcessEvent request = {
        .bytes = offsetof(ProcessEvent, cpu_and_time),
        .type = MESSAGE_DONE,
        .id = { PROCESS_EVENTS, 1 },
        .payload_bytes = sizeof request.what,
        .what = START_LISTENING,
    };
    if (fd < 0 || !take_only_failures(fd) ||
        bind(fd, (const struct sockaddr *)&address, sizeof address) != 0 ||
        send(fd, &request, request.bytes, 0) < 0)
        return -1;
    return mt_steal_fd(&fd);
}

static void take_status(MtProcess *process, int status)
{
    if (WIFSIGNALED(status))
        process->fatal_signal = mt_portable_signal(WTERMSIG(status));
    if (process->end == MT_END_VANISHED && process->fatal_signal)
        mt_process_set_end(process, MT_END_SIGNAL, process->fatal_signal);
}

bool mt_death_read_reports(MtModel *model, int events_fd)
{
    ProcessEvent event;
    NetlinkAddress sender = { 0 };
    socklen_t length = sizeof sender;
    bool is_news = false;
    for (unsigned count = 0; events_fd >= 0 && count < 1024; count++) {
        if (recvfrom(events_fd, &event, sizeof event, 0, (struct sockaddr *)&sender, &length) !=
            sizeof event)
            break;
        /* An exec kills the other threads, so only the first one's end counts. */
        MtProcess *process =
            !sender.port && event.tid == event.pid ? mt_model_find_pid(model, event.pid) : NULL;
        if (process && (process->running || mt_clock.tick - process->end_tick < REPORT_DELAY_TICKS))
            take_status(process, (int)event.status);
        is_news |= process && process->running;
    }
    return is_news;
}

bool mt_death_can_read_kernel_log(void)
{
    char line[256];
    return syscall(SYS_syslog, LOG_READ_ALL, line, sizeof line) >= 0;
}

/* The latest victim alone, since pids come round again. */
static bool is_latest_victim(uint32_t pid)
{
    static const char label[] = "Killed process ";
    static char log[LOG_BYTES];
    long size = syscall(SYS_syslog, LOG_READ_ALL, log, sizeof log - 1);
    log[size > 0 ? size : 0] = '\0';
    const char *latest[2] = { "", "" }; /* The OOM killer may have struck twice. */
    for (const char *line = log; (line = strstr(line, label)); line++) {
        latest[1] = latest[0];
        latest[0] = line;
    }
    char wanted[sizeof label + 16];
    size_t length = (size_t)snprintf(wanted, sizeof wanted, "%s%u (", label, pid);
    return strncmp(latest[0], wanted, length) == 0 || strncmp(latest[1], wanted, length) == 0;
}

void mt_death_explain(MtProcess *process)
{
    MtTaskStatus zombie;
    take_status(process, mt_procfs_read_status(process->pid, &zombie) ? zombie.exit_status : 0);
    if ((!process->fatal_signal || process->fatal_signal == PORTABLE_SIGKILL) &&
        is_latest_victim(process->pid)) {
        process->state_flags |= MT_STATE_FLAG_OUT_OF_MEMORY;
        mt_process_set_end(process, MT_END_SIGNAL, PORTABLE_SIGKILL);
    }
}
