#include "collector/perf/tracees.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/base/procfs.h"
#include "collector/ingest/registry.h"
#include "collector/perf/elf-module.h"
#include "collector/perf/support.h"
#include "collector/perf/tracee-threads.h"
#include "common/text.h"

#include "collector/perf/state.h"
#include <errno.h>
#include <signal.h>
#include <stdio.h>

enum {
    HOLD_TICKS = 200,            /* For the exec that follows most forks. */
    HOLD_FOR_SHIM_TICKS = 10000, /* The loader of a large program on a slow device. */
    HOLD_FOR_LOADER_TICKS = 2000,
    MAX_HELD = 4096,
    SPACE_PAUSE_MS = 1000,
    LIVENESS_MS = 2000,
};

MtPerfTracee *mt_perf_tracee_find(MtPerf *perf, uint32_t pid)
{
    for (MtPerfTracee **link = &perf->tracees, *tracee; (tracee = *link); link = &tracee->next) {
        if (tracee->pid != pid)
            continue;
        *link = tracee->next;
        tracee->next = perf->tracees;
        return perf->tracees = tracee;
    }
    return NULL;
}

MtPerfTracee *mt_perf_tracee_get(MtPerf *perf, uint32_t pid)
{
    MtPerfTracee *tracee = mt_perf_tracee_find(perf, pid);
    if (tracee || !(tracee = mt_budget_take(sizeof *tracee)))
        return tracee;
    tracee->pid = pid;
    tracee->start_tick = mt_clock.tick;
    tracee->next = perf->tracees;
    return perf->tracees = tracee;
}

static void name_architecture(const MtPerfFile *program, MtGreeting *identity)
{
    char own[sizeof(Elf64_Ehdr) + 1] = "";
    const char *arch = program ? mt_perf_file_arch(program) : "";
    if (!*arch && mt_perf_read_text(own, sizeof own, "/proc/self/exe") > 0)
        arch = mt_elf_arch_name(mt_cursor(own, sizeof own));
    mt_text_copy(identity->arch, sizeof identity->arch, arch);
    identity->pointer_bytes = strstr(arch, "64") ? 8 : 4;
    identity->page_bytes = (uint32_t)sysconf(_SC_PAGESIZE);
}

/* Unless it `is_current`, /proc tells of another tracee or of none. */
static void identify(MtPerfTracee *tracee, bool is_current, MtGreeting *identity)
{
    const MtPerfFile *program = tracee->space.program;
    if (is_current) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%u/exe", tracee->pid);
        if (readlink(path, identity->executable, sizeof identity->executable - 1) < 0)
            *identity->executable = '\0';
        int size = mt_perf_read_text(identity->command, sizeof identity->command,
                                     "/proc/%u/cmdline", tracee->pid);
        identity->command_bytes = size > 0 ? (uint32_t)size : 0;
        if (!*tracee->name)
            mt_perf_read_text(tracee->name, sizeof tracee->name, "/proc/%u/comm", tracee->pid);
    }
    if (!*identity->executable && program)
        mt_text_copy(identity->executable, sizeof identity->executable, program->path);
    mt_text_copy(identity->name, sizeof identity->name,
                 *tracee->name ? tracee->name
                 : tracee->pid ? "(exited)"
                               : "swapper");
    name_architecture(program, identity);
}

static void count(MtPerf *perf, MtPerfTracee *tracee, MtPerfEvent *event, uint32_t tid,
                  MtPerfSite samples)
{
    int entry = tracee->process ? mt_perf_thread_entry(tracee, tid) : -1;
    samples.thread = (uint16_t)entry;
    if (entry >= 0 && mt_perf_profile_add(perf, tracee->process, &samples))
        event->samples += samples.count;
    else
        event->dropped += samples.count;
    mt_mark_changed(&event->counter_epoch);
}

static void hand_on(MtPerf *perf, MtPerfTracee *tracee)
{
    for (uint32_t i = 0; i < tracee->held.count; i++) {
        const MtHeldSamples *held = &tracee->held.items[i];
        count(perf, tracee, held->event, held->tid, held->samples);
    }
    mt_array_clear(&tracee->held);
}

static MtProcess *find_living(MtPerf *perf, uint32_t pid)
{
    MtProcess *process = perf->model->processes;
    while (process && !(process->pid == pid && (process->running || !process->end)))
        process = process->next;
    return process;
}

static void make_process(MtPerf *perf, MtPerfTracee *tracee, bool is_current)
{
    MtProcess *process = tracee->origin == MT_ORIGIN_START ? find_living(perf, tracee->pid) : NULL;
    if (!process) {
        MtGreeting identity = { 0 };
        identify(tracee, is_current, &identity);
        if ((process = mt_model_add_process(perf->model, &identity, tracee->pid))) {
            process->flags = MT_PROCESS_FLAG_NO_SHIM;
            process->start_tick = process->peak_tick = tracee->start_tick;
            process->parent = tracee->predecessor ? tracee->predecessor : tracee->parent;
            if (tracee->origin == MT_ORIGIN_EXEC ? tracee->predecessor : tracee->parent)
                process->origin = tracee->origin;
        }
    }
    tracee->process = process;
    hand_on(perf, tracee);
}

static void part_from_process(MtPerfTracee *tracee, MtEnd end)
{
    MtProcess *process = tracee->process;
    mt_perf_threads_release(tracee);
    if (process && process->flags & MT_PROCESS_FLAG_NO_SHIM && !process->end)
        mt_process_set_end(process, end, -1);
    tracee->process = NULL;
}

static void begin_anew(MtPerfTracee *tracee, MtOrigin origin)
{
    mt_perf_space_clear(&tracee->space);
    mt_array_clear(&tracee->threads);
    tracee->origin = origin;
    tracee->start_tick = mt_clock.tick;
    tracee->space_read_ms = 0;
    tracee->leader_has_exited = tracee->is_gone = false;
}

static void end_process(MtPerf *perf, MtPerfTracee *tracee, MtEnd end)
{
    if (tracee->held.count)
        make_process(perf, tracee, false);
    part_from_process(tracee, end);
}

void mt_perf_tracee_fork(MtPerf *perf, MtPerfTracee *child, MtPerfTracee *parent, uint64_t time_ns)
{
    if (child->origin == MT_ORIGIN_FORK && !child->leader_has_exited && !child->is_gone)
        return;
    end_process(perf, child, MT_END_EXIT);
    /* An earlier process with this pid may have had other events. */
    if (child->leader_has_exited || child->is_gone)
        memset(child->roots, 0, sizeof child->roots);
    const MtProcess *above = parent->process ? parent->process : find_living(perf, parent->pid);
    begin_anew(child, MT_ORIGIN_FORK);
    child->parent = above ? above->serial : 0;
    child->predecessor = 0;
    child->fork_ns = time_ns;
    mt_perf_space_copy(&child->space, &parent->space);
    child->knows_space = parent->knows_space;
    mt_text_copy(child->name, sizeof child->name, parent->name);
}

void mt_perf_tracee_exec(MtPerf *perf, MtPerfTracee *tracee, uint64_t time_ns)
{
    /* The moment between a fork and its exec counts for the new program. */
    bool was_brief =
        tracee->origin == MT_ORIGIN_FORK && time_ns - tracee->fork_ns < HOLD_TICKS * 1000000ULL;
    if (!was_brief && tracee->space.mappings.count && tracee->held.count)
        make_process(perf, tracee, false);
    if (tracee->process)
        tracee->predecessor = tracee->process->serial;
    part_from_process(tracee, MT_END_EXEC);
    begin_anew(tracee, MT_ORIGIN_EXEC);
}

void mt_perf_tracee_rename(MtPerfTracee *tracee, const char *name)
{
    mt_text_copy(tracee->name, sizeof tracee->name, name);
    MtProcess *process = tracee->process;
    if (process && process->flags & MT_PROCESS_FLAG_NO_SHIM) {
        mt_text_copy(process->identity.name, sizeof process->identity.name, name);
        mt_process_mark_changed(process, &process->identity_epoch);
    }
}

void mt_perf_tracee_know_space(MtPerf *perf, MtPerfTracee *tracee)
{
    if (tracee->knows_space ||
        (tracee->space_read_ms && mt_clock.now_ms - tracee->space_read_ms < SPACE_PAUSE_MS))
        return;
    mt_perf_space_load(perf, &tracee->space, tracee->pid);
    tracee->knows_space = true;
    tracee->space_read_ms = mt_clock.now_ms;
}

static bool hold(MtPerfTracee *tracee, MtPerfEvent *event, uint32_t tid, const MtPerfSite *samples)
{
    MtHeldSamples *held = tracee->held.count < MAX_HELD ? mt_array_push(&tracee->held) : NULL;
    if (held)
        *held = (MtHeldSamples){ *samples, event, tid };
    return held;
}

static bool may_get_shim(const MtPerfTracee *tracee)
{
    const MtPerfSpace *space = &tracee->space;
    uint64_t age_ticks = mt_clock.tick - tracee->start_tick;
    if (tracee->origin == MT_ORIGIN_START)
        return false;
    if (space->has_shim)
        return age_ticks < HOLD_FOR_SHIM_TICKS;
    if (tracee->origin == MT_ORIGIN_FORK)
        return age_ticks < HOLD_TICKS;
    return !space->has_started && age_ticks < HOLD_FOR_LOADER_TICKS;
}

void mt_perf_tracee_add(MtPerf *perf, MtPerfTracee *tracee, MtPerfEvent *event, uint32_t tid,
                        const MtPerfSite *samples)
{
    event->weight += samples->weight;
    if (!tracee->process && may_get_shim(tracee) && hold(tracee, event, tid, samples))
        return;
    if (!tracee->process)
        make_process(perf, tracee, true);
    count(perf, tracee, event, tid, *samples);
}

void mt_perf_tracee_bind(MtPerf *perf, MtPerfTracee *tracee, MtProcess *process)
{
    if (tracee->process == process)
        return;
    part_from_process(tracee, MT_END_EXEC);
    tracee->process = process;
    hand_on(perf, tracee);
}

static bool exists(uint32_t pid)
{
    return !pid || kill((pid_t)pid, 0) == 0 || errno != ESRCH;
}

static bool has_gone(const MtPerfTracee *tracee)
{
    return !exists(tracee->pid) ||
           (tracee->leader_has_exited && !mt_procfs_find_living_task(tracee->pid));
}

static void free_tracee(MtPerfTracee *tracee)
{
    mt_perf_space_clear(&tracee->space);
    mt_array_clear(&tracee->threads);
    mt_budget_give_back(tracee, sizeof *tracee);
}

void mt_perf_tracees_tend(MtPerf *perf, bool releases_all)
{
    bool asks_all = mt_clock.now_ms - perf->liveness_ms >= LIVENESS_MS;
    if (asks_all)
        perf->liveness_ms = mt_clock.now_ms;
    for (MtPerfTracee **link = &perf->tracees, *tracee; (tracee = *link);) {
        bool was_gone = tracee->is_gone;
        if (!was_gone && (asks_all || tracee->leader_has_exited))
            tracee->is_gone = has_gone(tracee);
        if (was_gone || (tracee->is_gone && releases_all)) {
            *link = tracee->next;
            end_process(perf, tracee, MT_END_EXIT);
            free_tracee(tracee);
            continue;
        }
        if (tracee->held.count && (releases_all || !may_get_shim(tracee)))
            make_process(perf, tracee, true);
        link = &tracee->next;
    }
}

void mt_perf_tracees_clear(MtPerf *perf)
{
    for (MtPerfTracee *tracee; (tracee = perf->tracees);) {
        perf->tracees = tracee->next;
        if (tracee->held.count)
            make_process(perf, tracee, true);
        mt_perf_threads_release(tracee);
        free_tracee(tracee);
    }
}

void mt_perf_tracees_end_unwatched(MtPerf *perf)
{
    for (MtProcess *process = perf->model->processes; process; process = process->next) {
        if (process->flags & MT_PROCESS_FLAG_NO_SHIM && !process->end && !exists(process->pid) &&
            !mt_perf_tracee_find(perf, process->pid))
            mt_process_set_end(process, MT_END_EXIT, -1);
    }
}

void mt_perf_tracees_forget(MtPerf *perf, const MtProcess *process)
{
    for (MtPerfTracee *tracee = perf->tracees; tracee; tracee = tracee->next) {
        if (tracee->process == process)
            part_from_process(tracee, MT_END_EXIT);
    }
}
