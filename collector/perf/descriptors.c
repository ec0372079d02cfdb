#include "collector/perf/descriptors.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/perf/buffers.h"
#include "collector/perf/support.h"

#include "collector/perf/state.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

static bool read_one(int fd, MtPerfReading *out)
{
    *out = (MtPerfReading){ 0 };
    return read(fd, out, sizeof *out) >= (ssize_t)offsetof(MtPerfReading, lost);
}

/* A new descriptor is the lowest free one. The last quarter is kept for programs and viewers. */
static bool takes_from_reserve(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd >= limit.rlim_cur / 4 * 3;
}

static int open_one(MtPerf *perf, MtPerfEvent *event, int tid, unsigned cpu, uint32_t root)
{
    MtPerfAttr attr = event->source.attr;
    attr.enable_on_exec = tid == MT_NEXT_COMMAND;
    mt_autoclose int fd = mt_perf_open(&attr, tid, (int)cpu);
    if (fd < 0)
        return fd;
    if (takes_from_reserve(fd))
        return -EMFILE;
    if (!mt_array_reserve(&perf->descriptors.all, perf->descriptors.all.count + 1))
        return -ENOMEM;
    MtPerfReading reading;
    if (!read_one(fd, &reading) || (attr.task && !mt_perf_buffers_connect(perf, fd, cpu)) ||
        (!attr.enable_on_exec && ioctl(fd, MT_PERF_IOCTL_ENABLE, 0) != 0))
        return -EIO;
    fcntl(fd, F_SETOWN, getpid());
    perf->descriptors.all.items[perf->descriptors.all.count++] =
        (MtPerfDescriptor){ reading.id, event, root, mt_steal_fd(&fd) };
    return 0;
}

int mt_perf_descriptors_open(MtPerf *perf, MtPerfEvent *event, int tid, uint32_t root)
{
    mt_perf_descriptors_ring(perf, false);
    const char *cpus = *event->source.cpus ? event->source.cpus : mt_perf_online_cpus();
    int result = -ENODEV;
    for (uint64_t cpu, last; mt_perf_read_range(&cpus, &cpu, &last);) {
        for (; cpu <= last; cpu++) {
            int error = open_one(perf, event, tid, (unsigned)cpu, root);
            /* Those are for a CPU that has gone offline, or belongs to another PMU. */
            if (error && error != -ENODEV && error != -ENOENT)
                return error;
            result = result ? error : 0;
        }
    }
    return result;
}

const MtPerfDescriptor *mt_perf_descriptor_find(MtPerf *perf, uint64_t id)
{
    for (uint32_t first = 0, end = perf->descriptors.all.count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (perf->descriptors.all.items[middle].id == id)
            return &perf->descriptors.all.items[middle];
        if (perf->descriptors.all.items[middle].id < id)
            first = middle + 1;
        else
            end = middle;
    }
    return NULL;
}

void mt_perf_descriptors_disable(MtPerf *perf, const MtPerfEvent *event)
{
    for (uint32_t i = 0; i < perf->descriptors.all.count; i++) {
        if (perf->descriptors.all.items[i].event == event)
            ioctl(perf->descriptors.all.items[i].fd, MT_PERF_IOCTL_DISABLE, 0);
    }
}

static void add_reading(const MtPerfDescriptor *descriptor, MtPerfReading *sum)
{
    MtPerfReading reading;
    if (!read_one(descriptor->fd, &reading))
        return;
    sum->count += reading.count;
    sum->enabled_ns += reading.enabled_ns;
    sum->running_ns += reading.running_ns;
    sum->lost += reading.lost;
}

unsigned mt_perf_descriptors_close(MtPerf *perf, MtPerfEvent *event,
                                   bool (*is_needed)(MtPerf *perf, const MtPerfEvent *event,
                                                     uint32_t root))
{
    uint32_t kept = 0;
    unsigned left = 0;
    uint32_t needed_root = MT_LASTING_ROOT;
    for (uint32_t i = 0; i < perf->descriptors.all.count; i++) {
        const MtPerfDescriptor *each = &perf->descriptors.all.items[i];
        if (each->event != event) {
            perf->descriptors.all.items[kept++] = *each;
        } else if (is_needed && (each->root == needed_root || each->root == MT_LASTING_ROOT ||
                                 is_needed(perf, event, each->root))) {
            needed_root = each->root;
            perf->descriptors.all.items[kept++] = *each;
            left++;
        } else {
            add_reading(each, &event->closed);
            close(each->fd);
        }
    }
    if (!(perf->descriptors.all.count = kept))
        mt_array_clear(&perf->descriptors.all);
    return left;
}

/* In steps of 1/65536, since floating point would pull in an emulator on many devices. */
static uint64_t estimate(const MtPerfReading *total)
{
    if (total->running_ns >> 16 == 0 || total->enabled_ns == total->running_ns)
        return total->count;
    uint64_t factor = total->enabled_ns / (total->running_ns >> 16);
    return (total->count >> 16) * factor + ((total->count & 0xffff) * factor >> 16);
}

void mt_perf_descriptors_read(MtPerf *perf, MtPerfEvent *event, uint64_t quiet_tick)
{
    MtPerfReading total = event->closed;
    for (uint32_t i = 0; i < perf->descriptors.all.count; i++) {
        if (perf->descriptors.all.items[i].event == event)
            add_reading(&perf->descriptors.all.items[i], &total);
    }
    const MtPerfAttr *attr = &event->source.attr;
    /* While a thread runs on one CPU, its descriptors for all of them are enabled. */
    if (attr->inherit)
        total.enabled_ns /= mt_perf_cpu_count();
    if (attr->type == MT_TYPE_SOFTWARE || attr->type == MT_TYPE_TRACEPOINT ||
        total.enabled_ns < total.running_ns)
        total.enabled_ns = total.running_ns;
    /* The clock of a CPU also runs while it is idle. */
    if (attr->exclude_idle)
        total.count = event->weight;
    if (!attr->period)
        total.lost = 0;
    bool has_risen = mt_perf_series_add(
        &event->series, quiet_tick > event->start_tick ? quiet_tick : event->start_tick,
        estimate(&total));
    if (has_risen || total.count != event->total.count || total.lost != event->total.lost)
        mt_mark_changed(&event->counter_epoch);
    event->total = total;
}

void mt_perf_descriptors_ring(MtPerf *perf, bool rings)
{
    for (uint32_t i = 0; rings != perf->descriptors.are_ringing && i < perf->descriptors.all.count;
         i++) {
        if (perf->descriptors.all.items[i].event->source.attr.period)
            fcntl(perf->descriptors.all.items[i].fd, F_SETFL, rings ? O_ASYNC : 0);
    }
    perf->descriptors.are_ringing = rings;
}
