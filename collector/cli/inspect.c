#include "collector/cli/inspect.h"

#include "collector/base/autoclose.h"
#include "collector/base/meminfo.h"
#include "collector/base/notices.h"
#include "collector/base/process-name.h"
#include "collector/base/procfs.h"
#include "collector/cli/inspect-summary.h"
#include "collector/measure/limits.h"
#include "collector/measure/reading.h"
#include "collector/perf/elf-module.h"
#include "collector/scan/occasions.h"
#include "collector/server/key.h"
#include "collector/snapshots/content.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_CAPTURE_BYTES = 64 << 20, MAX_LINGER_MS = 1500 };

static const char *explain_no_permission(uint32_t task)
{
    char scope[8] = "0";
    struct stat status;
    mt_autoclose int folder = mt_procfs_open(task, "");
    mt_read_text_file("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope);
    if (*scope == '3')
        return "kernel.yama.ptrace_scope is 3, which forbids it until the next boot";
    if (geteuid() == 0)
        return "no permission: memtraced lacks CAP_SYS_PTRACE, or a security module forbids it";
    if (folder >= 0 && fstat(folder, &status) == 0 && status.st_uid != geteuid())
        return "no permission: it is another user's, or has given up being dumpable; run as root";
    return *scope != '0' ? "kernel.yama.ptrace_scope forbids it; run as root, or set that to 0"
                         : "no permission; run as root";
}

/* These two return why the process cannot be inspected, or NULL. */
static const char *check_access(uint32_t task)
{
    static char reason[96];
    char status[1024];
    uint64_t tracer = 0;
    if (mt_procfs_read_text(task, "status", status, sizeof status))
        mt_procfs_find_number(status, "\nTracerPid:", 10, &tracer);
    snprintf(reason, sizeof reason, "a debugger or another scan (process %u) is tracing it",
             (unsigned)tracer);
    mt_autoclose int memory = mt_procfs_open(task, "mem");
    if (memory < 0 && (errno == EACCES || errno == EPERM))
        return explain_no_permission(task);
    return tracer ? reason : NULL;
}

static const char *identify(uint32_t pid, uint32_t task, MtGreeting *out)
{
    uint8_t start[4096];
    mt_autoclose int program = mt_procfs_open(task, "exe");
    ssize_t size = read(program, start, sizeof start);
    MtTaskStatus status;
    if (size <= EI_CLASS || !mt_procfs_read_status(pid, &status))
        return program < 0 && errno == EACCES ? explain_no_permission(task) : "it has ended";
    out->pointer_bytes = start[EI_CLASS] == ELFCLASS64 ? sizeof(uint64_t) : sizeof(uint32_t);
    out->page_bytes = (uint32_t)getpagesize();
    if (out->pointer_bytes > sizeof(void *))
        return "it is a 64-bit program, and this memtraced is for 32 bits";
    mt_text_copy(out->arch, sizeof out->arch, mt_elf_arch_name(mt_cursor(start, (size_t)size)));
    mt_text_copy(out->name, sizeof out->name, status.name);
    mt_procfs_read_executable(task, out->executable, sizeof out->executable);
    mt_autoclose int command = mt_procfs_open(task, "cmdline");
    size = read(command, out->command, sizeof out->command);
    out->command_bytes = size > 0 ? (uint32_t)size : 0;
    return NULL;
}

static MtProcess *add_process(MtCollector *collector, const MtGreeting *greeting, uint32_t pid)
{
    MtProcess *process = mt_model_add_process(&collector->model, greeting, pid);
    if (!process || !mt_process_start(process, NULL, 0))
        return NULL;
    process->flags |= MT_PROCESS_FLAG_INSPECTED;
    process->groups = MT_GROUPS_AWAITED;
    process->uid = geteuid();
    mt_reading_take(process);
    mt_limits_find(process, &collector->meter.cgroups);
    mt_limits_update(process, &collector->meter.cgroups);
    return process;
}

static bool write_capture(MtCollector *collector, const char *path)
{
    bool is_stdout = strcmp(path, "-") == 0;
    int fd = is_stdout ? STDOUT_FILENO : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int64_t size =
        fd < 0 ? -errno
               : mt_content_write(&collector->stream, fd, MT_REASON_NONE, MAX_CAPTURE_BYTES);
    if (size >= 0 && close(fd) != 0)
        size = -errno;
    if (size < 0)
        mt_notice("cannot write %s: %s", is_stdout ? "the capture" : path, strerror((int)-size));
    return size >= 0;
}

/* The pause has started the timeouts of some calls again. Those that are due soon end on time. */
static void end_waits(const MtCollector *collector)
{
    for (unsigned waited_ms = 0, ms;
         (ms = mt_scan_end_waits(&collector->scanner)) <= MAX_LINGER_MS - waited_ms;
         waited_ms += ms)
        usleep(ms * 1000);
}

int mt_inspect(MtCollector *collector)
{
    static MtGreeting greeting;
    const MtOptions *options = collector->options;
    if (options->dump_path && strcmp(options->dump_path, "-") == 0 && isatty(STDOUT_FILENO)) {
        mt_notice("a capture is binary: use -o FILE, or leave out -o for a summary");
        return MT_EXIT_USAGE;
    }
    const uint32_t pid = mt_process_name_find(options->operand);
    if (!pid)
        return MT_EXIT_USAGE;
    signal(SIGPIPE, SIG_IGN);
    mt_procfs_claim_no_favour();
    mt_clock_update();
    mt_random_bytes(&collector->stream.id, sizeof collector->stream.id);
    greeting.pause_limit_ms = options->pause_limit_ms;
    greeting.flags = options->allows_previews ? MT_JOIN_ALLOWS_PREVIEWS : 0;

    const uint32_t task = mt_procfs_find_living_task(pid);
    const char *reason = check_access(task);
    reason = reason ? reason : identify(pid, task, &greeting);
    MtProcess *process = reason ? NULL : add_process(collector, &greeting, pid);
    if (process) {
        mt_scan(&collector->scanner, process, MT_CAUSE_REQUEST);
        /* The capture is of one moment, however long it took to read. */
        mt_clock.tick = process->start_tick;
        mt_process_sample(process, mt_procfs_rss_bytes(pid), mt_meminfo_available_bytes());
        reason = mt_procfs_is_alive(task) || process->scans.finished.id ? NULL : "it has ended";
    }
    if (reason || !process) {
        mt_notice("cannot inspect %s: %s", options->operand, reason ? reason : strerror(ENOMEM));
        return MT_EXIT_USAGE;
    }
    bool is_written = true;
    if (options->dump_path)
        is_written = write_capture(collector, options->dump_path);
    if (is_written)
        mt_inspect_summarize(process, options->dump_path ? stderr : stdout, !options->dump_path);
    fflush(stdout);
    end_waits(collector);
    return is_written ? EXIT_SUCCESS : MT_EXIT_USAGE;
}
