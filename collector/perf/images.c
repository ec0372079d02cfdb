#include "collector/perf/images.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/base/procfs.h"
#include "collector/ingest/registry.h"
#include "collector/perf/elf-module.h"
#include "collector/perf/image-threads.h"
#include "collector/perf/support.h"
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

MtPerfImage *mt_perf_image_find(MtPerf *perf, uint32_t pid)
{
    for (MtPerfImage **link = &perf->images, *image; (image = *link); link = &image->next) {
        if (image->pid != pid)
            continue;
        *link = image->next;
        image->next = perf->images;
        return perf->images = image;
    }
    return NULL;
}

MtPerfImage *mt_perf_image_get(MtPerf *perf, uint32_t pid)
{
    MtPerfImage *image = mt_perf_image_find(perf, pid);
    if (image || !(image = mt_budget_take(sizeof *image)))
        return image;
    image->pid = pid;
    image->start_tick = mt_clock.tick;
    image->next = perf->images;
    return perf->images = image;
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

/* Unless it `is_current`, /proc tells of another image or of none. */
static void identify(MtPerfImage *image, bool is_current, MtGreeting *identity)
{
    const MtPerfFile *program = image->space.program;
    if (is_current) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%u/exe", image->pid);
        if (readlink(path, identity->executable, sizeof identity->executable - 1) < 0)
            *identity->executable = '\0';
        int size = mt_perf_read_text(identity->command, sizeof identity->command,
                                     "/proc/%u/cmdline", image->pid);
        identity->command_bytes = size > 0 ? (uint32_t)size : 0;
        if (!*image->name)
            mt_perf_read_text(image->name, sizeof image->name, "/proc/%u/comm", image->pid);
    }
    if (!*identity->executable && program)
        mt_text_copy(identity->executable, sizeof identity->executable, program->path);
    mt_text_copy(identity->name, sizeof identity->name,
                 *image->name ? image->name
                 : image->pid ? "(exited)"
                              : "swapper");
    name_architecture(program, identity);
}

static void count(MtPerf *perf, MtPerfImage *image, MtPerfEvent *event, uint32_t tid,
                  MtPerfSite samples)
{
    int entry = image->process ? mt_perf_thread_entry(image, tid) : -1;
    samples.thread = (uint16_t)entry;
    if (entry >= 0 && mt_perf_profile_add(perf, image->process, &samples))
        event->samples += samples.count;
    else
        event->dropped += samples.count;
    mt_mark_changed(&event->counter_epoch);
}

static void hand_on(MtPerf *perf, MtPerfImage *image)
{
    for (uint32_t i = 0; i < image->held.count; i++) {
        const MtHeldSamples *held = &image->held.items[i];
        count(perf, image, held->event, held->tid, held->samples);
    }
    mt_array_clear(&image->held);
}

static MtProcess *find_living(MtPerf *perf, uint32_t pid)
{
    MtProcess *process = perf->model->processes;
    while (process && !(process->pid == pid && (process->running || !process->end)))
        process = process->next;
    return process;
}

static void make_process(MtPerf *perf, MtPerfImage *image, bool is_current)
{
    MtProcess *process = image->origin == MT_ORIGIN_START ? find_living(perf, image->pid) : NULL;
    if (!process) {
        MtGreeting identity = { 0 };
        identify(image, is_current, &identity);
        if ((process = mt_model_add_process(perf->model, &identity, image->pid))) {
            process->flags = MT_PROCESS_FLAG_NO_SHIM;
            process->start_tick = process->peak_tick = image->start_tick;
            process->parent = image->predecessor ? image->predecessor : image->parent;
            if (image->origin == MT_ORIGIN_EXEC ? image->predecessor : image->parent)
                process->origin = image->origin;
        }
    }
    image->process = process;
    hand_on(perf, image);
}

static void part_from_process(MtPerfImage *image, MtEnd end)
{
    MtProcess *process = image->process;
    mt_perf_threads_release(image);
    if (process && process->flags & MT_PROCESS_FLAG_NO_SHIM && !process->end)
        mt_process_set_end(process, end, -1);
    image->process = NULL;
}

static void begin_anew(MtPerfImage *image, MtOrigin origin)
{
    mt_perf_space_clear(&image->space);
    mt_array_clear(&image->threads);
    image->origin = origin;
    image->start_tick = mt_clock.tick;
    image->space_read_ms = 0;
    image->leader_has_exited = image->is_gone = false;
}

static void end_process(MtPerf *perf, MtPerfImage *image, MtEnd end)
{
    if (image->held.count)
        make_process(perf, image, false);
    part_from_process(image, end);
}

void mt_perf_image_fork(MtPerf *perf, MtPerfImage *child, MtPerfImage *parent, uint64_t time_ns)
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

void mt_perf_image_exec(MtPerf *perf, MtPerfImage *image, uint64_t time_ns)
{
    /* The moment between a fork and its exec counts for the new program. */
    bool was_brief =
        image->origin == MT_ORIGIN_FORK && time_ns - image->fork_ns < HOLD_TICKS * 1000000ULL;
    if (!was_brief && image->space.mappings.count && image->held.count)
        make_process(perf, image, false);
    if (image->process)
        image->predecessor = image->process->serial;
    part_from_process(image, MT_END_EXEC);
    begin_anew(image, MT_ORIGIN_EXEC);
}

void mt_perf_image_rename(MtPerfImage *image, const char *name)
{
    mt_text_copy(image->name, sizeof image->name, name);
    MtProcess *process = image->process;
    if (process && process->flags & MT_PROCESS_FLAG_NO_SHIM) {
        mt_text_copy(process->identity.name, sizeof process->identity.name, name);
        mt_process_mark_changed(process, &process->identity_epoch);
    }
}

void mt_perf_image_know_space(MtPerf *perf, MtPerfImage *image)
{
    if (image->knows_space ||
        (image->space_read_ms && mt_clock.now_ms - image->space_read_ms < SPACE_PAUSE_MS))
        return;
    mt_perf_space_load(perf, &image->space, image->pid);
    image->knows_space = true;
    image->space_read_ms = mt_clock.now_ms;
}

static bool hold(MtPerfImage *image, MtPerfEvent *event, uint32_t tid, const MtPerfSite *samples)
{
    MtHeldSamples *held = image->held.count < MAX_HELD ? mt_array_push(&image->held) : NULL;
    if (held)
        *held = (MtHeldSamples){ *samples, event, tid };
    return held;
}

static bool may_get_shim(const MtPerfImage *image)
{
    const MtPerfSpace *space = &image->space;
    uint64_t age_ticks = mt_clock.tick - image->start_tick;
    if (image->origin == MT_ORIGIN_START)
        return false;
    if (space->has_shim)
        return age_ticks < HOLD_FOR_SHIM_TICKS;
    if (image->origin == MT_ORIGIN_FORK)
        return age_ticks < HOLD_TICKS;
    return !space->has_started && age_ticks < HOLD_FOR_LOADER_TICKS;
}

void mt_perf_image_add(MtPerf *perf, MtPerfImage *image, MtPerfEvent *event, uint32_t tid,
                       const MtPerfSite *samples)
{
    event->weight += samples->weight;
    if (!image->process && may_get_shim(image) && hold(image, event, tid, samples))
        return;
    if (!image->process)
        make_process(perf, image, true);
    count(perf, image, event, tid, *samples);
}

void mt_perf_image_bind(MtPerf *perf, MtPerfImage *image, MtProcess *process)
{
    if (image->process == process)
        return;
    part_from_process(image, MT_END_EXEC);
    image->process = process;
    hand_on(perf, image);
}

static bool exists(uint32_t pid)
{
    return !pid || kill((pid_t)pid, 0) == 0 || errno != ESRCH;
}

static bool has_gone(const MtPerfImage *image)
{
    return !exists(image->pid) ||
           (image->leader_has_exited && !mt_procfs_find_living_task(image->pid));
}

static void free_image(MtPerfImage *image)
{
    mt_perf_space_clear(&image->space);
    mt_array_clear(&image->threads);
    mt_budget_give_back(image, sizeof *image);
}

void mt_perf_images_tend(MtPerf *perf, bool releases_all)
{
    bool asks_all = mt_clock.now_ms - perf->liveness_ms >= LIVENESS_MS;
    if (asks_all)
        perf->liveness_ms = mt_clock.now_ms;
    for (MtPerfImage **link = &perf->images, *image; (image = *link);) {
        bool was_gone = image->is_gone;
        if (!was_gone && (asks_all || image->leader_has_exited))
            image->is_gone = has_gone(image);
        if (was_gone || (image->is_gone && releases_all)) {
            *link = image->next;
            end_process(perf, image, MT_END_EXIT);
            free_image(image);
            continue;
        }
        if (image->held.count && (releases_all || !may_get_shim(image)))
            make_process(perf, image, true);
        link = &image->next;
    }
}

void mt_perf_images_clear(MtPerf *perf)
{
    for (MtPerfImage *image; (image = perf->images);) {
        perf->images = image->next;
        if (image->held.count)
            make_process(perf, image, true);
        mt_perf_threads_release(image);
        free_image(image);
    }
}

void mt_perf_images_end_unwatched(MtPerf *perf)
{
    for (MtProcess *process = perf->model->processes; process; process = process->next) {
        if (process->flags & MT_PROCESS_FLAG_NO_SHIM && !process->end && !exists(process->pid) &&
            !mt_perf_image_find(perf, process->pid))
            mt_process_set_end(process, MT_END_EXIT, -1);
    }
}

void mt_perf_images_forget(MtPerf *perf, const MtProcess *process)
{
    for (MtPerfImage *image = perf->images; image; image = image->next) {
        if (image->process == process)
            part_from_process(image, MT_END_EXIT);
    }
}
