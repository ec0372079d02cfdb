#include "collector/cli/selftest.h"

#include "collector/base/autoclose.h"
#include "collector/base/meminfo.h"
#include "collector/base/notices.h"
#include "collector/base/sockets.h"
#include "collector/base/state-folder.h"
#include "collector/cli/refusal.h"
#include "collector/ingest/death.h"
#include "collector/ingest/registry.h"
#include "collector/model/stacks.h"
#include "collector/pause/freeze.h"
#include "collector/perf/perf.h"
#include "common/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>

enum { FREEZE_LIMIT_MS = 5000, COMPLAINT_BYTES = 2048 };

/* Returns `works`. */
__attribute__((format(printf, 3, 4))) static bool say(bool works, const char *subject,
                                                      const char *format, ...)
{
    printf("%-8s %-16s ", works ? "ok" : "missing", subject);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
    return works;
}

/* A harmless program that allocates, and that can take a preloaded library. */
static char **find_command(void)
{
    static char *commands[][4] = {
        { "/bin/ls", "/" },
        { "/bin/sh", "-c", "echo /*" },
        { "/usr/bin/sqlite3", "-version" },
        { "/usr/bin/lua", "-v" },
        { "/usr/bin/jq", "-n", "1" },
    };
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (mt_program_is_dynamic(commands[i][0]))
            return commands[i];
    }
    return NULL;
}

/* Leaves in `complaints` the start of what the loader, the shim and we wrote to standard error. */
static void run_quietly(MtCollector *collector, const MtOptions *trial,
                        int (*run)(MtCollector *collector), char complaints[COMPLAINT_BYTES])
{
    mt_autoclose int saved_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    mt_autoclose int saved_errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    mt_autoclose int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    int ends[2];
    if (saved_output < 0 || saved_errors < 0 || nowhere < 0 ||
        pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return;
    dup2(nowhere, STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    collector->options = trial;
    run(collector);
    dup2(saved_output, STDOUT_FILENO);
    dup2(saved_errors, STDERR_FILENO);
    ssize_t size = read(ends[0], complaints, COMPLAINT_BYTES - 1);
    complaints[size > 0 ? size : 0] = '\0';
    close(ends[0]);
    close(ends[1]);
}

static bool explain_failure(const char *program, const MtProcess *process, char *complaints)
{
    say(false, "tracing", "%s could not be traced", program);
    for (char *rest, *line = strtok_r(complaints, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        mt_make_printable(line);
        printf("%25s %s\n", "", line);
    }
    if (process && process->end == MT_END_SIGNAL)
        printf("%25s it was killed by signal %d\n", "", (int)process->end_code);
    return false;
}

static bool is_complete(MtCollector *collector, uint32_t id)
{
    const MtStackNode *node = mt_stacks_node(&collector->model.stacks, id);
    while (node->parent && node->how != MT_HOW_SCAN && node->how != MT_HOW_MARKER)
        node = mt_stacks_node(&collector->model.stacks, node->parent);
    return !node->parent && node->address == MT_MARKER_ENTRY;
}

static bool check_tracing(MtCollector *collector, int (*run)(MtCollector *collector))
{
    const MtOptions *options = collector->options;
    static MtOptions trial;
    trial = (MtOptions){ .mode = MT_MODE_RUN, .listen_text = "off", .listen.off = true };
    trial.command = *options->command ? options->command : find_command();
    if (!trial.command)
        return say(false, "tracing", "found no dynamic program; try memtraced selftest -- COMMAND");
    char complaints[COMPLAINT_BYTES] = "";
    run_quietly(collector, &trial, run, complaints);
    const MtProcess *process = collector->model.processes;
    while (process && process->next && process->end == MT_END_EXEC)
        process = process->next;
    if (!process || process->flags & MT_PROCESS_FLAG_HIDDEN_ALLOCATOR)
        return explain_failure(trial.command[0], process, complaints);
    fputs(complaints, stderr);

    uint64_t count = 0;
    uint64_t complete = 0;
    for (uint32_t i = 0; i < process->sites.all.count; i++) {
        const MtSite *site = &process->sites.all.items[i];
        if (!mt_site_kind(site->kind)->adds_to_heap)
            continue;
        count += site->allocations;
        complete += is_complete(collector, site->node) ? site->allocations : 0;
    }
    say(count, "tracing", "%" PRIu64 " allocations of %s (%s)", count, trial.command[0],
        process->identity.arch);
    say(count && complete >= count - count / 100, "stacks", "%" PRIu64 " of them complete",
        complete);
    const MtScans *scans = &process->scans;
    say(scans->finished.id, "scan at exit", "%s",
        scans->finished.id  ? "it ran"
        : scans->refused.id ? scans->refused.refusal
                            : "it did not run");
    return count;
}

static void check_ptrace(void)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(MT_PR_SET_PTRACER, getppid());
        for (;;)
            pause();
    }
    MtFreeze freeze = { .deadline = &(MtDeadline){ 0 }, .waits = &(MtWaits){ 0 } };
    usleep(50000);
    int error = child < 0 ? -errno : mt_freeze(&freeze, (uint32_t)child, FREEZE_LIMIT_MS);
    mt_thaw(&freeze);
    mt_array_clear(&freeze.threads);
    if (error)
        say(false, "live scan", "ptrace: %s; see kernel.yama.ptrace_scope", strerror(-error));
    else
        say(true, "live scan", "ptrace works");
    if (child > 0 && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
}

static void check_state_folder(void)
{
    const char *path = mt_state_folder_path();
    mt_autoclose int folder = mt_state_folder_open(true);
    int error = folder < 0 ? -folder : access(path, W_OK) != 0 ? errno : 0;
    if (error || mt_state_folder_is_volatile())
        say(false, "snapshots", "%s: %s; set MEMTRACE_STATE to a folder on flash", path,
            error ? strerror(error) : "in RAM, so a reboot loses them");
    else
        say(true, "snapshots", "kept in %s", path);
}

static void check_network(const MtOptions *options)
{
    MtListen address = options->listen;
    if (address.off)
        return;
    mt_autoclose int fd = mt_socket_listen_tcp(&address, false);
    char name[80];
    mt_listen_format(&address, name, sizeof name);
    say(fd >= 0 || fd == -EADDRINUSE, "network", "%s: %s", name,
        fd >= 0             ? "free"
        : fd == -EADDRINUSE ? "in use, perhaps by a collector"
                            : strerror(-fd));
}

static void check_kernel(MtCollector *collector)
{
    uint64_t available_bytes = mt_meminfo_available_bytes();
    if (available_bytes)
        say(true, "memory", "%" PRIu64 " of %" PRIu64 " KiB available; the collector may use %zu",
            available_bytes / 1024, mt_meminfo_installed_bytes() / 1024, mt_budget_limit() / 1024);
    else
        say(false, "memory", "mount /proc, for RSS, scans and low-memory snapshots");
    bool works = mt_death_can_read_kernel_log();
    say(works, "OOM kills", works ? "named, from the kernel's log" : "run as root to tell them");
    mt_autoclose int deaths_fd = mt_death_listen();
    works = deaths_fd >= 0;
    say(works, "fatal signals", works ? "named" : "need root and CONFIG_PROC_EVENTS");
    const char *problem = mt_perf_check(&collector->perf);
    say(!problem, "CPU samples", "%s", problem ? problem : "with user and kernel stacks");
    works = access("/dev/log", W_OK) == 0;
    say(works, "syslog", works ? "/dev/log" : "no /dev/log; memtraced status has the messages");
#ifdef HAVE_ZSTD
    say(true, "compression", "zstd");
#else
    say(false, "compression", "built without zstd, so captures are larger");
#endif
}

int mt_selftest(MtCollector *collector, int (*run)(MtCollector *collector))
{
    const MtOptions *options = collector->options;
    struct utsname system = { 0 };
    uname(&system);
    printf("memtraced " PACKAGE_VERSION " on Linux %s, %s\n", system.release, system.machine);
    fflush(stdout);
    bool can_trace = check_tracing(collector, run);
    check_ptrace();
    check_state_folder();
    check_network(options);
    check_kernel(collector);
    return can_trace ? EXIT_SUCCESS : EXIT_FAILURE;
}
