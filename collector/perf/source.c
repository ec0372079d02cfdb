#include "collector/perf/source.h"

#include "collector/perf/buffers.h"
#include "collector/perf/names.h"
#include "collector/perf/pmu.h"
#include "collector/perf/probes.h"
#include "collector/perf/registers.h"
#include "collector/perf/tracepoints.h"
#include "common/text.h"

#include "collector/perf/uprobes.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The highest kernel.perf_event_paranoid that allows each. */
enum { PARANOID_SYSTEM = 0, PARANOID_KERNEL = 1, PARANOID_USER = 2 };

int mt_perf_open(const MtPerfAttr *attr, int pid, int cpu)
{
    MtPerfAttr copy = *attr; /* The kernel may write to it. */
    copy.size = sizeof copy;
    int fd = (int)syscall(SYS_perf_event_open, &copy, pid, cpu, -1, 0UL);
    if (fd < 0)
        return -errno;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

static bool is_forbidden(int error)
{
    return error == -EACCES || error == -EPERM;
}

static bool is_absent(int error)
{
    return error == -ENOENT || error == -ENODEV || error == -ENXIO || error == -EOPNOTSUPP;
}

static const char *explain_refusal(const MtPerfAttr *attr, MtPerfTarget target)
{
    long level = mt_perf_sysctl("perf_event_paranoid", -1);
    long needed = attr->exclude_kernel ? PARANOID_USER : PARANOID_KERNEL;
    if (target == MT_TARGET_SYSTEM)
        needed = PARANOID_SYSTEM;
    if (attr->sample_type & MT_WITH_RAW && (level > needed || target == MT_TARGET_SYSTEM))
        needed = -1;
    if (level > needed)
        return mt_perf_problem(
            "the sysctl kernel.perf_event_paranoid is %ld: set it to %ld, or run "
            "the collector as root or with CAP_PERFMON",
            level, needed);
    return "the kernel refuses it: the process is another user's or not dumpable, or a seccomp "
           "filter or security module forbids perf_event_open";
}

const char *mt_perf_explain(int error, const MtPerfAttr *attr, MtPerfTarget target)
{
    if (is_forbidden(error))
        return explain_refusal(attr, target);
    if (error == -ENOSYS)
        return "the kernel has no perf_event_open: it needs CONFIG_PERF_EVENTS";
    if (error == -ESRCH)
        return "there is no such process";
    if (error == -EMFILE)
        return "the collector has too many open files: it needs one for each event, thread and "
               "CPU (ulimit -n)";
    if (error == -EOPNOTSUPP && attr->period)
        return "the PMU cannot sample it; the term /count/ counts it";
    if (is_absent(error) && attr->type != MT_TYPE_SOFTWARE && attr->type != MT_TYPE_TRACEPOINT)
        return "this processor does not count it, or the kernel has no driver for its PMU "
               "(CONFIG_HW_PERF_EVENTS)";
    return mt_perf_problem("the kernel does not accept it (%s)", strerror(-error));
}

void mt_perf_source_remark(MtPerfSource *source, const char *text)
{
    MtWriter writer = mt_writer(source->remark, sizeof source->remark);
    writer.size = strlen(source->remark);
    mt_text_join(&writer, writer.size ? "; " : "", text, NULL);
}

static const char *find(MtPerf *perf, const MtPerfSpec *spec, MtPerfSource *out)
{
    bool is_traced = strchr(spec->base, ':');
    if (*spec->field && !is_traced)
        return "only tracepoints and probes have fields";
    if (*spec->pmu_terms || (!is_traced && !mt_perf_name_find(spec->base, &out->attr)))
        return mt_perf_pmu_find(spec, out);
    if (spec->probe == MT_PROBE_KERNEL)
        return mt_perf_kprobe_add(perf, spec, out);
    if (spec->probe == MT_PROBE_USER)
        return mt_perf_uprobe_add(perf, spec, out);
    return is_traced ? mt_perf_tracepoint_find(spec->base, spec, out) : NULL;
}

static void choose_rate(const MtPerfSpec *spec, const MtPerfWish *wish, MtPerfSource *source)
{
    MtPerfAttr *attr = &source->attr;
    attr->by_frequency = !spec->period && (spec->hz || attr->type != MT_TYPE_TRACEPOINT);
    attr->period = spec->period ? spec->period : 1;
    if (attr->by_frequency) {
        long hz = spec->hz ? spec->hz : wish->hz ? wish->hz : MT_PERF_DEFAULT_HZ;
        long most = mt_perf_sysctl("perf_event_max_sample_rate", hz);
        attr->period = (uint64_t)(hz > most ? most : hz);
        if (hz > most)
            mt_perf_source_remark(
                source, mt_perf_problem("the sysctl kernel.perf_event_max_sample_rate allows "
                                        "only %ld samples a second",
                                        most));
    }
    /* Asked for its period, a software event ignores a fixed one and samples every time. */
    if (attr->by_frequency || attr->period == 1)
        attr->sample_type |= MT_WITH_PERIOD;
}

static void choose_contents(MtPerf *perf, const MtPerfSpec *spec, MtPerfSource *source)
{
    MtPerfAttr *attr = &source->attr;
    if (*spec->field || source->fields.count || source->fields.function.size ||
        source->fields.link.size)
        attr->sample_type |= MT_WITH_RAW;
    if (source->fields.are_cut)
        mt_perf_source_remark(source, "it has more fields than a sample can carry");
    bool has_stacks = spec->stacks ? spec->stacks == MT_STACKS_ON : !*spec->field;
    attr->mmap = true;
    source->has_frames = has_stacks || !*spec->field;
    if (has_stacks)
        attr->sample_type |= MT_WITH_CALLCHAIN;
    if (has_stacks && (attr->register_mask = mt_perf_register_mask())) {
        attr->sample_type |= MT_WITH_REGISTERS | MT_WITH_STACK;
        attr->exclude_callchain_user = true;
        attr->stack_bytes =
            spec->stack_bytes ? spec->stack_bytes : mt_perf_buffers_stack_bytes(perf);
        return;
    }
    source->flags |= MT_PERF_FLAG_FLAT;
    if (has_stacks)
        mt_perf_source_remark(source,
                              "its samples have no callers, since the kernel copies no user stacks "
                              "(CONFIG_HAVE_PERF_USER_STACK_DUMP; on MIPS from Linux 5.13)");
}

static void count_only(MtPerfSource *source)
{
    const MtPerfAttr *attr = &source->attr;
    source->attr = (MtPerfAttr){ .type = attr->type,
                                 .config = attr->config,
                                 .config1 = attr->config1,
                                 .config2 = attr->config2,
                                 .sample_type = MT_WITH_IDENTITY,
                                 .read_format = attr->read_format,
                                 .disabled = true,
                                 .remove_on_exec = attr->remove_on_exec,
                                 .exclude_user = attr->exclude_user,
                                 .exclude_kernel = attr->exclude_kernel };
    source->has_frames = false;
    source->fields = (MtPerfFields){ 0 };
    source->flags = (source->flags & MT_PERF_FLAG_USER_ONLY) | MT_PERF_FLAG_COUNTS_ONLY;
}

static int try_open(const MtPerfSource *source, MtPerfTarget target)
{
    const char *cpus = *source->cpus ? source->cpus : mt_perf_online_cpus();
    int fd = target == MT_TARGET_SYSTEM ? -ENODEV : mt_perf_open(&source->attr, 0, -1);
    /* A PMU may belong to some of the cores alone. */
    for (uint64_t cpu, last;
         target == MT_TARGET_SYSTEM && mt_perf_read_range(&cpus, &cpu, &last);) {
        for (; cpu <= last && is_absent(fd); cpu++)
            fd = mt_perf_open(&source->attr, -1, (int)cpu);
    }
    return fd < 0 ? fd : close(fd);
}

/* Returns false when there is nothing left to give up. */
static bool fall_back(int error, const MtPerfSpec *spec, MtPerfTarget target, MtPerfSource *source)
{
    MtPerfAttr *attr = &source->attr;
    bool is_cycles = attr->type == MT_TYPE_HARDWARE && attr->config == MT_HARDWARE_CYCLES;
    if (error == -EINVAL && attr->read_format & MT_READ_LOST) {
        attr->read_format = MT_READ_TIMES_AND_ID;
    } else if (error == -EINVAL && attr->remove_on_exec) {
        attr->remove_on_exec = false;
    } else if (is_forbidden(error) && attr->sample_type & MT_WITH_RAW && !*spec->field) {
        mt_perf_source_remark(source, "its fields take root, CAP_PERFMON or a "
                                      "kernel.perf_event_paranoid of -1");
        attr->sample_type &= ~(uint64_t)MT_WITH_RAW;
        source->fields = (MtPerfFields){ 0 };
    } else if (is_forbidden(error) && !attr->exclude_kernel && !spec->wants_kernel &&
               attr->type != MT_TYPE_TRACEPOINT && target != MT_TARGET_SYSTEM) {
        mt_perf_source_remark(source, mt_perf_problem("the kernel's share is left out: %s",
                                                      explain_refusal(attr, target)));
        attr->exclude_kernel = true;
        source->flags |= MT_PERF_FLAG_USER_ONLY;
    } else if (is_absent(error) && is_cycles) {
        mt_perf_source_remark(source, "no PMU can measure cycles here, so this is cpu-clock");
        attr->type = MT_TYPE_SOFTWARE;
        attr->precise_ip = 0;
        mt_text_copy(source->name, sizeof source->name, "cpu-clock");
    } else if ((error == -EINVAL || error == -EOPNOTSUPP) && attr->period && *spec->pmu_terms &&
               !spec->period && !spec->hz && !spec->precision) {
        mt_perf_source_remark(source, "its PMU cannot sample, so it is only counted");
        count_only(source);
    } else {
        return false;
    }
    return true;
}

static const char *prepare(MtPerf *perf, const MtPerfSpec *spec, const MtPerfWish *wish,
                           MtPerfSource *out)
{
    const char *problem = find(perf, spec, out);
    if (problem)
        return problem;
    if (*out->cpus && wish->target != MT_TARGET_SYSTEM)
        return "its PMU is shared by all processes, so it needs --all-cpus";
    if (out->place.conditions && wish->target == MT_TARGET_SYSTEM)
        return mt_perf_uprobe_explain_unchecked(out);
    MtPerfAttr *attr = &out->attr;
    attr->remove_on_exec = out->place.conditions != 0;
    attr->exclude_user = spec->wants_kernel && !spec->wants_user;
    attr->exclude_kernel = spec->wants_user && !spec->wants_kernel;
    attr->precise_ip = spec->precision;
    out->flags = attr->exclude_kernel ? MT_PERF_FLAG_USER_ONLY : 0;
    if (*out->cpus || spec->only_counts || (wish->only_counts && !*spec->field)) {
        count_only(out);
    } else {
        choose_rate(spec, wish, out);
        choose_contents(perf, spec, out);
    }
    int error;
    do {
        /* The chain is for the kernel's frames, and asking for those can take a right too. */
        if (attr->exclude_kernel)
            attr->sample_type &= ~(uint64_t)MT_WITH_CALLCHAIN;
    } while ((error = try_open(out, wish->target)) && fall_back(error, spec, wish->target, out));
    if (error)
        return mt_perf_explain(error, attr, wish->target);
    if (attr->type == MT_TYPE_SOFTWARE && attr->config <= MT_SOFTWARE_TASK_CLOCK) {
        mt_text_copy(out->unit, sizeof out->unit, "ns");
        attr->exclude_idle = attr->period && wish->target == MT_TARGET_SYSTEM;
    }
    /* Forks tell which processes have inherited it. */
    if (attr->period || wish->target != MT_TARGET_SYSTEM)
        attr->task = attr->comm = attr->sample_id_all = true;
    attr->inherit = wish->target != MT_TARGET_SYSTEM;
    return NULL;
}

const char *mt_perf_source_prepare(MtPerf *perf, const MtPerfSpec *spec, const MtPerfWish *wish,
                                   MtPerfSource *out)
{
    *out = (MtPerfSource){ .attr = { .sample_type = MT_WITH_IDENTITY,
                                     .read_format = MT_READ_TIMES_AND_ID | MT_READ_LOST,
                                     .disabled = true } };
    const char *name = strcmp(spec->base, "cpu") == 0 ? "cpu-clock" : spec->base;
    mt_text_copy(out->name, sizeof out->name, *spec->pmu_terms ? spec->text : name);
    const char *problem = prepare(perf, spec, wish, out);
    if (!problem)
        return NULL;
    static char kept[MT_PROBLEM_BYTES]; /* Releasing may run into a problem of its own. */
    mt_text_copy(kept, sizeof kept, problem);
    mt_perf_source_release(out);
    return kept;
}

void mt_perf_source_release(MtPerfSource *source)
{
    if (source->probe)
        mt_perf_probe_remove(source->probe_kind, source->probe);
    source->probe = 0;
}
