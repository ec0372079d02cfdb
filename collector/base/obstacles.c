#include "collector/base/obstacles.h"

#include "collector/base/procfs.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_STEPS = 150, STEP_US = 20000, YAMA_NOBODY = 3 };

static uint64_t read_status_number(uint32_t task, const char *label)
{
    char status[1024] = "";
    uint64_t number = 0;
    mt_procfs_read_text(task, "status", status, sizeof status);
    mt_procfs_find_number(status, label, 10, &number);
    return number;
}

static uint32_t find_tracer(uint32_t pid)
{
    MtTasks tasks = { 0 };
    uint32_t tracer = 0;
    mt_procfs_add_tasks(pid, &tasks);
    for (uint32_t i = 0; !tracer && i < tasks.count; i++)
        tracer = (uint32_t)read_status_number(tasks.items[i], "\nTracerPid:");
    mt_array_clear(&tasks);
    return tracer;
}

/* One that has just ended was as brief. */
static bool is_memtraced(uint32_t tracer, MtTaskStatus *status)
{
    return !mt_procfs_read_status(tracer, status) || strstr(status->name, "memtraced");
}

bool mt_pause_is_held_by_memtraced(uint32_t pid)
{
    uint32_t tracer = find_tracer(pid);
    return tracer && is_memtraced(tracer, &(MtTaskStatus){ 0 });
}

static void explain_refusal(uint32_t pid, char *out, size_t capacity)
{
    char text[16] = "";
    uint64_t scope = 0;
    if (mt_read_text_file("/proc/sys/kernel/yama/ptrace_scope", text, sizeof text))
        mt_procfs_find_number(text, "", 10, &scope);
    uint64_t owner = read_status_number(pid, "\nUid:");
    if (scope >= YAMA_NOBODY)
        snprintf(out, capacity, "kernel.yama.ptrace_scope is 3, which forbids it until a reboot");
    else if (geteuid() && owner != geteuid())
        snprintf(out, capacity, "it belongs to user %u; run memtraced as root", (unsigned)owner);
    else if (geteuid() && scope)
        snprintf(out, capacity, "kernel.yama.ptrace_scope is %u; run memtraced as root",
                 (unsigned)scope);
    else if (geteuid())
        snprintf(out, capacity, "it has changed user or is not dumpable; run memtraced as root");
    else
        snprintf(out, capacity,
                 "the kernel forbids it: memtraced lacks CAP_SYS_PTRACE, or a "
                 "security module objects");
}

bool mt_pause_find_obstacle(uint32_t pid, int access_error, char *out, size_t capacity)
{
    if (access_error == -EACCES || access_error == -EPERM)
        explain_refusal(pid, out, capacity);
    else if (access_error)
        snprintf(out, capacity, "its memory cannot be opened: %s", strerror(-access_error));
    if (access_error)
        return true;
    for (unsigned steps = 0;; steps++) {
        uint32_t tracer = find_tracer(pid);
        MtTaskStatus status = { 0 };
        if (!tracer)
            return false;
        if (!is_memtraced(tracer, &status) || steps == PATIENCE_STEPS) {
            snprintf(out, capacity, "a debugger is attached to it: %s (pid %u)", status.name,
                     tracer);
            return true;
        }
        usleep(STEP_US);
    }
}
