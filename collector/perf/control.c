#include "collector/perf/control.h"

#include "collector/base/clock.h"
#include "collector/base/notices.h"
#include "collector/base/procfs.h"
#include "collector/ingest/registry.h"
#include "collector/perf/descriptors.h"
#include "collector/perf/image-threads.h"
#include "collector/perf/kallsyms.h"
#include "collector/perf/records.h"
#include "collector/perf/stack.h"
#include "common/text.h"

#include <errno.h>

enum { MAX_LISTINGS = 4 };

static bool expects_command;
static uint64_t tended_tick;
static uint32_t last_root = MT_LASTING_ROOT;

/* Threads may start meanwhile. One whose start the kernel reported has inherited the event. */
static int attach_threads(MtPerfEvent *event, MtPerfImage *image, uint32_t root)
{
    MtTasks tasks = { 0 };
    if (!mt_procfs_add_tasks(image->pid, &tasks) && !tasks.count)
        return mt_perf_descriptors_open(event, (int)image->pid, root);
    int result = -ESRCH;
    for (uint32_t done = 0, listing = 0; done < tasks.count && listing < MAX_LISTINGS; listing++) {
        for (; done < tasks.count && (!result || result == -ESRCH); done++) {
            if (listing && mt_perf_thread_find(image, tasks.items[done]))
                continue;
            int error = mt_perf_descriptors_open(event, (int)tasks.items[done], root);
            result = error == -ESRCH ? result : error;
            /* It may be gone by the time that its first sample is read. */
            MtPerfThread *thread = error ? NULL : mt_perf_thread_get(image, tasks.items[done]);
            if (thread)
                mt_perf_thread_learn_name(image, thread);
        }
        mt_procfs_add_tasks(image->pid, &tasks);
        mt_perf_records_read();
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

static bool is_earlier_root(const MtPerfEvent *event, uint32_t root)
{
    (void)event;
    return root != last_root;
}

static const char *attach(MtPerfEvent *event, uint32_t pid)
{
    MtPerfImage *image = mt_perf_image_get(pid);
    if (!image)
        return MT_NO_MEMORY;
    image->roots[event->slot] = ++last_root;
    int error = attach_threads(event, image, last_root);
    /* Samples of some of its threads would pass for the whole. */
    if (error) {
        mt_perf_descriptors_close(event, is_earlier_root);
        image->roots[event->slot] = 0;
    }
    /* Only now, so that no mapping falls between /proc and the records. */
    if (!error && event->source.attr.period) {
        image->knows_space = false;
        image->space_read_ms = 0;
        mt_perf_image_know_space(image);
    }
    return explain(error, event);
}

static bool has_event(const MtPerfImage *image, const MtPerfEvent *event)
{
    for (int slot = 0; image && slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        const MtPerfEvent *other = mt_perf_running[slot];
        if (!image->roots[slot])
            continue;
        /* A namesake will do if its samples will not stop. */
        if (other == event ||
            (other->is_kept && other->source.attr.period && event->source.attr.period &&
             strcmp(other->spec.name, event->spec.name) == 0))
            return true;
    }
    return false;
}

static const char *attach_traced(MtPerfEvent *event, MtProcess *process)
{
    if (!process->running || process->running->has_exited ||
        has_event(mt_perf_image_find(process->pid), event))
        return NULL;
    if (!mt_procfs_may_inspect(process->pid, process->uid))
        return "the process has become another user's";
    MtPerfImage *image = mt_perf_image_get(process->pid);
    if (image)
        mt_perf_image_bind(image, process);
    const char *problem = attach(event, process->pid);
    return problem && mt_procfs_is_alive(process->pid) ? problem : NULL;
}

static void attach_or_tell(MtPerfEvent *event, MtProcess *process)
{
    const char *problem = attach_traced(event, process);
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

static const char *attach_target(MtPerfEvent *event)
{
    const char *problem = event->source.attr.task ? mt_perf_buffers_open() : NULL;
    if (problem)
        return problem;
    if (event->wish.target == MT_TARGET_PID)
        return attach(event, find_leader(event->wish.pid));
    if (event->wish.target == MT_TARGET_SYSTEM) {
        for (MtPerfImage *image = mt_perf_images; image; image = image->next)
            image->knows_space = false;
        return explain(mt_perf_descriptors_open(event, MT_EVERY_TASK, MT_LASTING_ROOT), event);
    }
    if (expects_command)
        return explain(mt_perf_descriptors_open(event, MT_NEXT_COMMAND, MT_LASTING_ROOT), event);
    for (MtProcess *process = mt_processes; event->is_for_all && process; process = process->next)
        attach_or_tell(event, process);
    return NULL;
}

static void rest_if_idle(void)
{
    if (mt_perf_running_count)
        return;
    mt_perf_images_clear();
    mt_perf_profiles_stamp();
    for (MtProcess *process = mt_processes; process; process = process->next)
        mt_perf_profile_tend(process, tended_tick);
    mt_perf_buffers_close();
    mt_perf_files_tend(true);
    mt_perf_stack_rest();
    mt_kallsyms_stop();
}

const char *mt_perf_control_start(const MtPerfSpec *spec, const MtPerfWish *wish, MtProcess *only,
                                  MtPerfEvent **out, bool *is_new)
{
    if (!mt_perf_running_count)
        tended_tick = mt_clock.tick;
    mt_perf_records_read();
    bool is_for_all = wish->target == MT_TARGET_TRACED && !only;
    *out = mt_perf_event_find(spec, wish, is_for_all);
    *is_new = !*out;
    const char *problem = NULL;
    if (*is_new && !(problem = mt_perf_event_start(spec, wish, is_for_all, out)))
        problem = attach_target(*out);
    if (!problem && only)
        problem = attach_traced(*out, only);
    if (!problem)
        return NULL;
    static char kept[MT_PROBLEM_BYTES]; /* Stopping may run into a problem of its own. */
    mt_text_copy(kept, sizeof kept, problem);
    if (*is_new && *out)
        mt_perf_control_stop(*out, true);
    rest_if_idle();
    return kept;
}

void mt_perf_control_expect_command(bool is_expected)
{
    expects_command = is_expected;
}

void mt_perf_control_stop(MtPerfEvent *event, bool never_ran)
{
    mt_perf_descriptors_disable(event);
    mt_perf_records_read();
    mt_perf_descriptors_close(event, NULL);
    mt_perf_descriptors_read(event, tended_tick);
    event->counter_epoch = mt_clock.epoch;
    for (MtPerfImage *image = mt_perf_images; image; image = image->next)
        image->roots[event->slot] = 0;
    mt_perf_event_end(event, never_ran);
    rest_if_idle();
}

void mt_perf_control_welcome(MtProcess *process)
{
    if (!mt_perf_running_count)
        return;
    mt_perf_records_read();
    const MtPerfImage *parent = mt_perf_image_find(process->identity.parent_pid);
    bool is_known = mt_perf_image_find(process->pid);
    MtPerfImage *image = mt_perf_image_get(process->pid);
    if (!image)
        return;
    /* The record of its fork may be among the lost, and it must not get an event twice. */
    if (!is_known && parent && mt_perf_records_were_lost())
        memcpy(image->roots, parent->roots, sizeof image->roots);
    mt_perf_image_bind(image, process);
    mt_perf_profiles_stamp();
    for (MtPerfEvent *event = mt_perf_events; event; event = event->next) {
        if (event->slot >= 0 && event->is_for_all)
            attach_or_tell(event, process);
    }
}

bool mt_perf_control_has(const MtProcess *process, const char *name)
{
    const MtPerfImage *image = mt_perf_image_find(process->pid);
    for (int slot = 0; image && slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        const MtPerfEvent *event = mt_perf_running[slot];
        if (image->roots[slot] && event->is_kept && strcmp(event->spec.name, name) == 0)
            return true;
    }
    return false;
}

static bool has_descendant(const MtPerfEvent *event, uint32_t root)
{
    const MtPerfImage *image = mt_perf_images;
    while (image && image->roots[event->slot] != root)
        image = image->next;
    return image;
}

void mt_perf_control_tend(bool releases_all)
{
    mt_perf_records_read();
    mt_perf_images_tend(releases_all);
    mt_perf_profiles_stamp();
    for (MtProcess *process = mt_processes; process; process = process->next)
        mt_perf_profile_tend(process, tended_tick);
    for (int slot = 0; slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        MtPerfEvent *event = mt_perf_running[slot];
        if (event && !mt_perf_descriptors_close(event, has_descendant) && !event->is_for_all)
            mt_perf_control_stop(event, false);
        else if (event)
            mt_perf_descriptors_read(event, tended_tick);
    }
    mt_perf_files_tend(false);
    tended_tick = mt_clock.tick;
}
