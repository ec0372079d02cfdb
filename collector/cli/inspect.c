#include "collector/cli/inspect.h"

#include "collector/base/autoclose.h"
#include "collector/base/meminfo.h"
#include "collector/base/notices.h"
#include "collector/base/process-name.h"
#include "collector/base/procfs.h"
#include "collector/cli/inspect-summary.h"
#include "collector/measure/limits.h"
#include "collector/measure/reading.h"
#include "collector/pause/freeze.h"
#include "collector/perf/elf-module.h"
#include "collector/server/key.h"
#include "collector/snapshots/content.h"
#include "common/text.h"

#include "collector/base/obstacles.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_CAPTURE_BYTES = 64 << 20 };

/* These two return why the process cannot be inspected, or NULL. */
static const char *check_access(uint32_t pid, uint32_t task)
{
    static char reason[MT_NOTICE_BYTES];
    mt_autoclose int memory = mt_procfs_open(task, "mem");
    int error = memory < 0 && (errno == EACCES || errno == EPERM) ? -errno : 0;
    return mt_pause_find_obstacle(pid, error, reason, sizeof reason) ? reason : NULL;
}

static const char *identify(uint32_t pid, uint32_t task, MtGreeting *out)
{
    uint8_t start[4096];
    mt_autoclose int program = mt_procfs_open(task, "exe");
    ssize_t size = read(program, start, sizeof start);
    if (size <= EI_CLASS || !mt_procfs_describe(pid, out))
        return program < 0 && errno == EACCES ? "its executable may not be read" : "it has ended";
    out->pointer_bytes = start[EI_CLASS] == ELFCLASS64 ? sizeof(uint64_t) : sizeof(uint32_t);
    if (out->pointer_bytes > sizeof(void *))
        return "it is a 64-bit program, and this memtraced is for 32 bits";
    mt_text_copy(out->arch, sizeof out->arch, mt_elf_arch_name(mt_cursor(start, (size_t)size)));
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

/* The process that stays behind for these must not keep the table of blocks. */
static void end_waits(MtProcess *process)
{
    MtWaits waits = process->running->waits;
    process->running->waits = (MtWaits){ 0 };
    mt_model_stop_process(process);
    mt_budget_trim();
    mt_waits_end_in_background(&waits, process->pid);
    mt_array_clear(&waits);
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
    const char *reason = check_access(pid, task);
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
    end_waits(process);
    return is_written ? EXIT_SUCCESS : MT_EXIT_USAGE;
}
