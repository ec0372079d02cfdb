#include "collector/cli/selftest.h"

#include "collector/base/autoclose.h"
#include "collector/base/elf-headers.h"
#include "collector/base/meminfo.h"
#include "collector/base/sockets.h"
#include "collector/base/state-folder.h"
#include "collector/ingest/death.h"
#include "collector/ingest/registry.h"
#include "collector/model/stacks.h"
#include "collector/perf/perf.h"
#include "collector/scan/freeze.h"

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

enum { FREEZE_LIMIT_MS = 5000 };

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

static bool read_file(void *fd, void *out, size_t size, uint64_t offset)
{
    return pread(*(int *)fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool is_dynamic(const char *path)
{
    mt_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
    static MtElfHeaders elf;
    for (unsigned i = 0; fd >= 0 && mt_elf_headers_read(read_file, &fd, &elf) && i < elf.count;
         i++) {
        if (elf.headers[i].p_type == PT_INTERP)
            return true;
    }
    return false;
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
        if (is_dynamic(commands[i][0]))
            return commands[i];
    }
    return NULL;
}

static void run_quietly(MtCollector *collector, const MtOptions *trial,
                        int (*run)(MtCollector *collector))
{
    mt_autoclose int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    mt_autoclose int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (saved < 0 || nowhere < 0 || dup2(nowhere, STDOUT_FILENO) < 0)
        return;
    collector->options = trial;
    run(collector);
    dup2(saved, STDOUT_FILENO);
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
    run_quietly(collector, &trial, run);
    const MtProcess *process = collector->model.processes;
    while (process && process->next && process->end == MT_END_EXEC)
        process = process->next;
    if (!process || process->flags & MT_PROCESS_FLAG_HIDDEN_ALLOCATOR)
        return say(false, "tracing", "%s could not be traced", trial.command[0]);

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
        prctl(PR_SET_PTRACER, getppid());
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
