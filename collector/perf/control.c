#include "collector/perf/control.h"

#include "collector/base/clock.h"
#include "collector/base/notices.h"
#include "collector/base/procfs.h"
#include "collector/ingest/registry.h"
#include "collector/perf/descriptors.h"
#include "collector/perf/kallsyms.h"
#include "collector/perf/records.h"
#include "collector/perf/stack.h"
#include "collector/perf/tracee-threads.h"
#include "common/text.h"

#include "collector/perf/state.h"
#include "collector/perf/support.h"
#include "collector/perf/uprobes.h"
#include <errno.h>
#include <unistd.h>

enum { MAX_LISTINGS = 4 };

/* Threads may start meanwhile. One whose start the kernel reported has inherited the event. */
static int attach_threads(MtPerf *perf, MtPerfEvent *event, MtPerfTracee *tracee, uint32_t root)
{
    MtTasks tasks = { 0 };
    if (!mt_procfs_add_tasks(tracee->pid, &tasks) && !tasks.count)
        return mt_perf_descriptors_open(perf, event, (int)tracee->pid, root);
    int result = -ESRCH;
    for (uint32_t done = 0, listing = 0; done < tasks.count && listing < MAX_LISTINGS; listing++) {
        for (; done < tasks.count && (!result || result == -ESRCH); done++) {
            if (listing && mt_perf_thread_find(tracee, tasks.items[done]))
                continue;
            int error = mt_perf_descriptors_open(perf, event, (int)tasks.items[done], root);
            result = error == -ESRCH ? result : error;
            /* It may be gone by the time that its first sample is read. */
            MtPerfThread *thread = error ? NULL : mt_perf_thread_get(tracee, tasks.items[done]);
            if (thread)
                mt_perf_thread_learn_name(tracee, thread);
        }
        mt_procfs_add_tasks(tracee->pid, &tasks);
        mt_perf_records_read(perf);
    }
    mt_array_clear(&tasks);
    return result;
}

static const char *explain(int error, const MtPerfEvent *event)
{
    if (error == -ENOMEM)
        return MT_NO_MEMORY;
    return error ? mt_perf_explain(error, &event->source.attr, event->wish.target) : NULL;
}

static bool is_earlier_root(MtPerf *perf, const MtPerfEvent *event, uint32_t root)
{
    (void)event;
    return root != perf->control.last_root;
}

static const char *attach(MtPerf *perf, MtPerfEvent *event, uint32_t pid)
{
    bool is_needed;
    const char *problem = mt_perf_uprobe_admit(perf, event, pid, &is_needed);
    if (problem || !is_needed)
        return problem;
    MtPerfTracee *tracee = mt_perf_tracee_get(perf, pid);
    if (!tracee)
        return MT_NO_MEMORY;
    tracee->roots[event->slot] = ++perf->control.last_root;
    int error = attach_threads(perf, event, tracee, perf->control.last_root);
    /* Samples of some of its threads would pass for the whole. */
    if (error) {
        mt_perf_descriptors_close(perf, event, is_earlier_root);
        tracee->roots[event->slot] = 0;
    }
    /* Only now, so that no mapping falls between /proc and the records. */
    if (!error && event->source.attr.period) {
        tracee->knows_space = false;
        tracee->space_read_ms = 0;
        mt_perf_tracee_know_space(perf, tracee);
    }
    return explain(error, event);
}

static bool has_event(MtPerf *perf, const MtPerfTracee *tracee, const MtPerfEvent *event)
{
    for (int slot = 0; tracee && slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        const MtPerfEvent *other = perf->events.running[slot];
        if (!tracee->roots[slot])
            continue;
        /* A namesake will do if its samples will not stop. */
        if (other == event ||
            (other->is_kept && other->source.attr.period && event->source.attr.period &&
             strcmp(other->spec.name, event->spec.name) == 0))
            return true;
    }
    return false;
}

static const char *attach_traced(MtPerf *perf, MtPerfEvent *event, MtProcess *process)
{
    if (!process->running || process->running->exit.has_begun ||
        has_event(perf, mt_perf_tracee_find(perf, process->pid), event))
        return NULL;
    if (!mt_procfs_may_inspect(process->pid, process->uid))
        return "the process has become another user's";
    MtPerfTracee *tracee = mt_perf_tracee_get(perf, process->pid);
    if (tracee)
        mt_perf_tracee_bind(perf, tracee, process);
    const char *problem = attach(perf, event, process->pid);
    return problem && mt_procfs_is_alive(process->pid) ? problem : NULL;
}

static void attach_or_tell(MtPerf *perf, MtPerfEvent *event, MtProcess *process)
{
    const char *problem = attach_traced(perf, event, process);
    if (problem)
        mt_notice("no %s for %s: %s", event->spec.name, process->identity.name, problem);
}

/* The pid of a thread stands for its process. */
static uint32_t find_leader(uint32_t pid)
{
    char status[512];
    mt_perf_read_text(status, sizeof status, "/proc/%u/status", pid);
    const char *text = strstr(status, "\nTgid:\t");
    uint64_t leader;
    return text && (text += 7, mt_text_read_number(&text, 10, &leader)) ? (uint32_t)leader : pid;
}

static const char *attach_target(MtPerf *perf, MtPerfEvent *event)
{
    const char *problem = event->source.attr.task ? mt_perf_buffers_open(perf) : NULL;
    if (problem)
        return problem;
    if (event->wish.target == MT_TARGET_PID)
        return attach(perf, event, find_leader(event->wish.pid));
    if (event->wish.target == MT_TARGET_SYSTEM) {
        for (MtPerfTracee *tracee = perf->tracees; tracee; tracee = tracee->next)
            tracee->knows_space = false;
        return explain(mt_perf_descriptors_open(perf, event, MT_EVERY_TASK, MT_LASTING_ROOT),
                       event);
    }
    /* A probe with conditions waits for the command to join, which takes the shim. */
    bool has_conditions = event->source.place.conditions;
    if (perf->control.expects_command && has_conditions && event->wish.only_counts)
        return mt_perf_uprobe_explain_unchecked(&event->source);
    if (perf->control.expects_command && !has_conditions)
        return explain(mt_perf_descriptors_open(perf, event, MT_NEXT_COMMAND, MT_LASTING_ROOT),
                       event);
    for (MtProcess *process = perf->model->processes; event->is_for_all && process;
         process = process->next)
        attach_or_tell(perf, event, process);
    return NULL;
}

static void rest_if_idle(MtPerf *perf)
{
    if (perf->events.running_count)
        return;
    mt_perf_tracees_clear(perf);
    mt_perf_profiles_stamp(perf);
    for (MtProcess *process = perf->model->processes; process; process = process->next)
        mt_perf_profile_tend(process, perf->control.tended_tick);
    mt_perf_buffers_close(perf);
    mt_perf_files_tend(perf, true);
    mt_perf_stack_rest(perf);
    mt_kallsyms_stop(perf);
}

const char *mt_perf_control_start(MtPerf *perf, const MtPerfSpec *spec, const MtPerfWish *wish,
                                  MtProcess *only, MtPerfEvent **out, bool *is_new)
{
    perf->own_pid = (uint32_t)getpid();
    if (!perf->events.running_count)
        perf->control.tended_tick = mt_clock.tick;
    mt_perf_records_read(perf);
    bool is_for_all = wish->target == MT_TARGET_TRACED && !only;
    *out = mt_perf_event_find(perf, spec, wish, is_for_all);
    *is_new = !*out;
    const char *problem = NULL;
    if (*is_new && !(problem = mt_perf_event_start(perf, spec, wish, is_for_all, out)))
        problem = attach_target(perf, *out);
    if (!problem && only)
        problem = attach_traced(perf, *out, only);
    if (!problem)
        return NULL;
    static char kept[MT_PROBLEM_BYTES]; /* Stopping may run into a problem of its own. */
    mt_text_copy(kept, sizeof kept, problem);
    if (*is_new && *out)
        mt_perf_control_stop(perf, *out, true);
    rest_if_idle(perf);
    return kept;
}

void mt_perf_control_expect_command(MtPerf *perf, bool is_expected)
{
    perf->control.expects_command = is_expected;
}

void mt_perf_control_stop(MtPerf *perf, MtPerfEvent *event, bool never_ran)
{
    mt_perf_descriptors_disable(perf, event);
    mt_perf_records_read(perf);
    mt_perf_descriptors_close(perf, event, NULL);
    mt_perf_descriptors_read(perf, event, perf->control.tended_tick);
    mt_mark_changed(&event->counter_epoch);
    for (MtPerfTracee *tracee = perf->tracees; tracee; tracee = tracee->next)
        tracee->roots[event->slot] = 0;
    mt_perf_event_end(perf, event, never_ran);
    rest_if_idle(perf);
}

/* The kernel removes such an event before it could report the exec. */
static void forget_what_exec_removed(MtPerf *perf, MtPerfTracee *tracee)
{
    for (int slot = 0; slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        const MtPerfEvent *event = perf->events.running[slot];
        if (event && event->source.attr.remove_on_exec && event->wish.target == MT_TARGET_TRACED)
            tracee->roots[slot] = 0;
    }
}

void mt_perf_control_welcome(MtPerf *perf, MtProcess *process)
{
    if (!perf->events.running_count)
        return;
    mt_perf_records_read(perf);
    const MtPerfTracee *parent = mt_perf_tracee_find(perf, process->identity.parent_pid);
    bool is_known = mt_perf_tracee_find(perf, process->pid);
    MtPerfTracee *tracee = mt_perf_tracee_get(perf, process->pid);
    if (!tracee)
        return;
    /* The record of its fork may be among the lost, and it must not get an event twice. */
    if (!is_known && parent && mt_perf_records_were_lost(perf))
        memcpy(tracee->roots, parent->roots, sizeof tracee->roots);
    if (process->origin != MT_ORIGIN_FORK)
        forget_what_exec_removed(perf, tracee);
    mt_perf_tracee_bind(perf, tracee, process);
    mt_perf_profiles_stamp(perf);
    for (MtPerfEvent *event = perf->events.first; event; event = event->next) {
        if (event->slot >= 0 && event->is_for_all)
            attach_or_tell(perf, event, process);
    }
}

bool mt_perf_control_has(MtPerf *perf, const MtProcess *process, const char *name)
{
    const MtPerfTracee *tracee = mt_perf_tracee_find(perf, process->pid);
    for (int slot = 0; tracee && slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        const MtPerfEvent *event = perf->events.running[slot];
        if (tracee->roots[slot] && event->is_kept && strcmp(event->spec.name, name) == 0)
            return true;
    }
    return false;
}

static bool has_descendant(MtPerf *perf, const MtPerfEvent *event, uint32_t root)
{
    const MtPerfTracee *tracee = perf->tracees;
    while (tracee && tracee->roots[event->slot] != root)
        tracee = tracee->next;
    return tracee;
}

void mt_perf_control_tend(MtPerf *perf, bool releases_all)
{
    mt_perf_records_read(perf);
    mt_perf_tracees_tend(perf, releases_all);
    mt_perf_profiles_stamp(perf);
    for (MtProcess *process = perf->model->processes; process; process = process->next)
        mt_perf_profile_tend(process, perf->control.tended_tick);
    for (int slot = 0; slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        MtPerfEvent *event = perf->events.running[slot];
        if (event && !mt_perf_descriptors_close(perf, event, has_descendant) && !event->is_for_all)
            mt_perf_control_stop(perf, event, false);
        else if (event)
            mt_perf_descriptors_read(perf, event, perf->control.tended_tick);
    }
    mt_perf_files_tend(perf, false);
    perf->control.tended_tick = mt_clock.tick;
}
