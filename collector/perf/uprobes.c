#include "collector/perf/uprobes.h"

#include "collector/base/autoclose.h"
#include "collector/perf/probes.h"
#include "collector/perf/state.h"
#include "collector/probe/verdict.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

static const char *judge(const MtPerfSpec *spec, int fd, MtProbedPlace *out)
{
    struct stat status;
    struct utsname kernel;
    if (fstat(fd, &status) != 0 || uname(&kernel) != 0 || (uint64_t)status.st_size > SIZE_MAX)
        return "the file cannot be read";
    size_t size = (size_t)status.st_size;
    /* A private mapping would get the breakpoints of the probes that exist. */
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return mt_perf_problem("the file cannot be mapped (%s)", strerror(errno));
    MtProbeWish wish = { .file = mt_cursor(bytes, size),
                         .place = mt_perf_spec_probed_function(spec),
                         .is_return = spec->is_return,
                         .machine = kernel.machine,
                         .release = kernel.release };
    MtProbeVerdict verdict = { 0 };
    const char *problem = mt_probe_judge(&wish, &verdict);
    MtProbeVerdict shared;
    wish.is_return = true;
    if (spec->has_return_later && !mt_probe_judge(&wish, &shared))
        verdict.conditions |= shared.conditions;
    munmap(bytes, size);
    *out = (MtProbedPlace){ status.st_dev, status.st_ino, verdict.offset, verdict.conditions };
    return problem;
}

static bool is_at(const MtPerfEvent *event, const MtProbedPlace *place)
{
    const MtProbedPlace *own = event ? &event->source.place : NULL;
    return own && own->device == place->device && own->inode == place->inode &&
           own->offset == place->offset;
}

/* All events at a place share one breakpoint, and the kernel replaces the return address in every
 * process that hits it. So they must all have a uretprobe's conditions. */
static const char *share_conditions(MtPerf *perf, MtProbedPlace *place)
{
    for (int slot = 0; slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        const MtPerfEvent *other = perf->events.running[slot];
        if (!is_at(other, place))
            continue;
        if (place->conditions & ~other->source.place.conditions)
            return "a uprobe there runs on processes that were not checked for a uretprobe; stop "
                   "it, and start the two together";
        place->conditions |= other->source.place.conditions;
    }
    return NULL;
}

const char *mt_perf_uprobe_add(MtPerf *perf, const MtPerfSpec *spec, MtPerfSource *out)
{
    const char *problem = mt_perf_probes_check(MT_PROBE_USER);
    if (problem)
        return problem;
    /* Merely opening a device can have effects. */
    struct stat status;
    if (stat(spec->file, &status) == 0 && (!S_ISREG(status.st_mode) || !status.st_size))
        return "the file is not a program or a shared library";
    mt_autoclose int fd = open(spec->file, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return mt_perf_problem("the file cannot be opened (%s); give its whole path on the device",
                               strerror(errno));
    if ((problem = judge(spec, fd, &out->place)) || (problem = share_conditions(perf, &out->place)))
        return problem;
    /* So the kernel gets the very file that was judged, and none of the characters in its name. */
    char place[64];
    snprintf(place, sizeof place, "/proc/self/fd/%d:0x%llx", fd,
             (unsigned long long)out->place.offset);
    return mt_perf_probe_add(spec, place, out);
}

const char *mt_perf_uprobe_explain_unchecked(const MtPerfSource *source)
{
    return mt_perf_problem("%s, so each process must be checked first: trace it, or give --attach",
                           mt_probe_explain_conditions(source->place.conditions));
}

static const MtPerfMapping *find_mapping(const MtPerfSpace *space, const MtProbedPlace *place)
{
    for (uint32_t i = 0; i < space->mappings.count; i++) {
        const MtPerfMapping *mapping = &space->mappings.items[i];
        if (mapping->file->device == place->device && mapping->file->inode == place->inode &&
            place->offset - mapping->offset < mapping->end - mapping->start)
            return mapping;
    }
    return NULL;
}

static bool is_on_any_process(MtPerf *perf, const MtPerfEvent *event, uint32_t but_pid)
{
    const MtPerfTracee *tracee = perf->tracees;
    while (tracee && (!tracee->roots[event->slot] || tracee->is_gone || tracee->pid == but_pid))
        tracee = tracee->next;
    return tracee;
}

static bool is_elsewhere_too(MtPerf *perf, const MtProbedPlace *place, uint32_t pid,
                             uint64_t address)
{
    for (int slot = 0; slot < MT_PERF_MAX_RUNNING_EVENTS; slot++) {
        const MtPerfEvent *other = perf->events.running[slot];
        if (is_at(other, place) && other->probed_address != address &&
            is_on_any_process(perf, other, pid))
            return true;
    }
    return false;
}

static bool has_seccomp(uint32_t pid)
{
    char status[4096] = "";
    mt_perf_read_text(status, sizeof status, "/proc/%u/status", pid);
    const char *line = strstr(status, "\nSeccomp:\t");
    return line && line[sizeof "Seccomp:\t"] != '0';
}

static const char *check_process(MtPerf *perf, MtPerfEvent *event, uint32_t pid,
                                 const MtPerfSpace *space, const MtPerfMapping *mapping)
{
    const MtProbedPlace *place = &event->source.place;
    /* Whatever later loads a program's own file has the same libraries, but a new address. */
    if (!event->source.attr.remove_on_exec &&
        (mapping->file != space->program || place->conditions & MT_NEEDS_ONE_ADDRESS))
        return mt_perf_problem("%s, and before Linux 5.13 it would pass to the programs that this "
                               "one starts",
                               mt_probe_explain_conditions(place->conditions));
    /* An exec takes the event from a child, but leaves the breakpoint in the process itself. */
    unsigned conditions =
        place->conditions | (mapping->file != space->program ? MT_NEEDS_NO_EXEC : 0);
    for (uint32_t i = 0; i < space->mappings.count; i++) {
        const MtPerfFile *file = space->mappings.items[i].file;
        MtCursor bytes = file->bytes ? mt_cursor(file->bytes, file->size) : mt_cursor("", 0);
        const char *problem =
            *file->path == '/' ? mt_probe_judge_neighbour(file->path, bytes, conditions) : NULL;
        if (problem)
            return mt_perf_problem("%s %s", strrchr(file->path, '/') + 1, problem);
    }
    if (place->conditions & MT_NEEDS_NO_SECCOMP && has_seccomp(pid))
        return "on Linux 6.11 to 6.13, its seccomp filter may kill it when a probed call returns";
    uint64_t address = mapping->start - mapping->offset + place->offset;
    if (place->conditions & MT_NEEDS_ONE_ADDRESS && is_elsewhere_too(perf, place, pid, address))
        return "another process has this probe at another address, which the kernel mixes up on "
               "MIPS; choose one with --attach";
    event->probed_address = address;
    return NULL;
}

const char *mt_perf_uprobe_admit(MtPerf *perf, MtPerfEvent *event, uint32_t pid, bool *is_needed)
{
    static const char absent[] = "the process has not loaded that file, or it was replaced since";
    MtPerfSource *source = &event->source;
    bool is_named = event->wish.target == MT_TARGET_PID;
    *is_needed = true;
    if (source->probe_kind != MT_PROBE_USER || (!source->place.conditions && !is_named))
        return NULL;
    MtPerfSpace space = { 0 };
    mt_perf_space_load(perf, &space, pid);
    const MtPerfMapping *mapping = find_mapping(&space, &source->place);
    const char *problem = NULL;
    if (!source->place.conditions) {
        if (!mapping)
            mt_perf_source_remark(source, absent);
    } else if (mapping) {
        problem = check_process(perf, event, pid, &space, mapping);
    } else {
        problem = is_named ? absent : NULL;
        *is_needed = false;
    }
    mt_perf_space_clear(&space);
    return problem;
}
