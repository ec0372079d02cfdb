#include "collector/pause/thread-status.h"

#include "collector/base/autoclose.h"
#include "collector/base/procfs.h"

#include <string.h>

static void read_text(uint32_t tid, const char *name, char *out, size_t capacity)
{
    mt_autoclose int fd = mt_procfs_open(tid, name);
    ssize_t size = fd < 0 ? 0 : read(fd, out, capacity - 1);
    out[size > 0 ? size : 0] = '\0';
}

MtThreadStatus mt_thread_status_read(uint32_t tid)
{
    enum { MASK_DIGITS = 16 };
    char text[4096];
    read_text(tid, "status", text, sizeof text);
    MtThreadStatus status = { .is_asleep = strstr(text, "\nState:\tS") != NULL };
    mt_procfs_find_number(text, "\nvoluntary_ctxt_switches:", 10, &status.switches);
    uint64_t mode = 0;
    status.has_filter = mt_procfs_find_number(text, "\nSeccomp:", 10, &mode) && mode;
    /* MIPS has 128 signals, of which the first 64 come last. */
    const char *line = strstr(text, "\nSigCgt:");
    const char *end = line ? strchr(line + 1, '\n') : NULL;
    if (end && end - line > MASK_DIGITS)
        mt_procfs_find_number(end - MASK_DIGITS, "", 16, &status.caught_signals);
    return status;
}

static bool find_field(const char *text, const char *name, uint64_t *out)
{
    const char *line = strstr(text, name);
    return line && mt_procfs_find_number(line, ":", 10, out);
}

MtLastRun mt_last_run_read(uint32_t tid)
{
    char text[2048];
    read_text(tid, "sched", text, sizeof text);
    MtLastRun run = { 0 };
    if (find_field(text, "\nse.nr_migrations", &run.migrations))
        find_field(text, "\nse.exec_start", &run.ms);
    return run;
}

uint64_t mt_last_run_elapsed_us(MtLastRun earlier, MtLastRun later)
{
    /* The clocks of two CPUs can be far apart, and each may gain a little on the system's. */
    enum { US_PER_MS_AT_LEAST = 999 };
    if (!earlier.ms || later.ms <= earlier.ms || earlier.migrations != later.migrations)
        return 0;
    return (later.ms - earlier.ms - 1) * US_PER_MS_AT_LEAST;
}
