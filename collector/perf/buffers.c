#include "collector/perf/buffers.h"

#include "collector/base/budget.h"
#include "collector/perf/source.h"
#include "collector/perf/support.h"

#include "collector/base/meminfo.h"
#include "collector/perf/state.h"
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MIN_BYTES = 128 << 10, /* Room for the largest record. */
    USUAL_MIN_BYTES = 512 << 10,
    MAX_BYTES = 4 << 20,
    RAM_SHARE = 48,
    BUDGET_SHARE = 4,
    MAX_RECORD_BYTES = 64 << 10,
    FILLING_SHARE = 6,
};

const char *mt_perf_online_cpus(void)
{
    static char list[256];
    if (!*list && mt_perf_read_text(list, sizeof list, "/sys/devices/system/cpu/online") <= 0)
        snprintf(list, sizeof list, "0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    return list;
}

unsigned mt_perf_cpu_count(void)
{
    unsigned count = 0;
    const char *cpus = mt_perf_online_cpus();
    for (uint64_t first, last; mt_perf_read_range(&cpus, &first, &last);)
        count += (unsigned)(last - first + 1);
    return count ? count : 1;
}

static uint32_t wanted_bytes(void)
{
    unsigned count = mt_perf_cpu_count();
    uint32_t bytes = MAX_BYTES;
    while (bytes > USUAL_MIN_BYTES &&
           (uint64_t)bytes * count * RAM_SHARE > mt_meminfo_installed_bytes())
        bytes /= 2;
    while (bytes > MIN_BYTES && (uint64_t)bytes * count * BUDGET_SHARE > mt_budget_limit())
        bytes /= 2;
    return bytes;
}

uint32_t mt_perf_buffers_stack_bytes(MtPerf *perf)
{
    mt_perf_buffers_open(perf);
    return perf->buffers.data_bytes > USUAL_MIN_BYTES ? 32 << 10 : 16 << 10;
}

void mt_perf_buffers_close(MtPerf *perf)
{
    for (uint32_t i = 0; i < perf->buffers.all.count; i++) {
        munmap(perf->buffers.all.items[i].map, perf->buffers.page_bytes + perf->buffers.data_bytes);
        close(perf->buffers.all.items[i].fd);
        mt_budget_refund(perf->buffers.data_bytes);
    }
    mt_array_clear(&perf->buffers.all);
}

static MtPerfAttr owner = {
    .type = MT_TYPE_SOFTWARE,
    .config = MT_SOFTWARE_DUMMY,
    .disabled = true,
    .exclude_kernel = true,
};

/* -ENOBUFS means that a smaller one may do. */
static int open_buffer(MtPerf *perf, unsigned cpu)
{
    int fd = mt_perf_open(&owner, 0, (int)cpu);
    if (fd == -ENOENT) { /* Before Linux 3.12. */
        owner.config = MT_SOFTWARE_CPU_CLOCK;
        fd = mt_perf_open(&owner, 0, (int)cpu);
    }
    if (fd < 0)
        return fd;
    if (mt_array_reserve(&perf->buffers.all, perf->buffers.all.count + 1) &&
        mt_budget_charge(perf->buffers.data_bytes)) {
        void *map = mmap(NULL, perf->buffers.page_bytes + perf->buffers.data_bytes,
                         PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (map != MAP_FAILED) {
            perf->buffers.all.items[perf->buffers.all.count++] =
                (MtPerfBuffer){ .map = map, .fd = fd, .cpu = cpu };
            return 0;
        }
        mt_budget_refund(perf->buffers.data_bytes);
    }
    close(fd);
    return -ENOBUFS;
}

static int open_all(MtPerf *perf)
{
    int error = 0;
    const char *cpus = mt_perf_online_cpus();
    for (uint64_t cpu, last; !error && mt_perf_read_range(&cpus, &cpu, &last);) {
        for (; !error && cpu <= last; cpu++)
            error = open_buffer(perf, (unsigned)cpu);
    }
    if (error)
        mt_perf_buffers_close(perf);
    return error;
}

const char *mt_perf_buffers_open(MtPerf *perf)
{
    if (perf->buffers.all.count)
        return NULL;
    perf->buffers.page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    perf->buffers.data_bytes = wanted_bytes();
    int error;
    while ((error = open_all(perf)) == -ENOBUFS && perf->buffers.data_bytes > MIN_BYTES)
        perf->buffers.data_bytes /= 2;
    if (error == -ENOBUFS)
        return "there is no memory for the kernel's buffers: raise the sysctl "
               "kernel.perf_event_mlock_kb, ulimit -l or MEMTRACE_MEMORY";
    return error ? mt_perf_explain(error, &owner, MT_TARGET_TRACED) : NULL;
}

bool mt_perf_buffers_connect(MtPerf *perf, int fd, unsigned cpu)
{
    for (uint32_t i = 0; i < perf->buffers.all.count; i++) {
        if (perf->buffers.all.items[i].cpu == cpu)
            return ioctl(fd, MT_PERF_IOCTL_SET_OUTPUT, perf->buffers.all.items[i].fd) == 0;
    }
    return false;
}

static _Atomic uint32_t *position_at(const MtPerfBuffer *buffer, size_t offset)
{
    return (_Atomic uint32_t *)(void *)&buffer->map[offset] +
           (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

/* Records are made of 8-byte words, so no word wraps around. */
static const uint8_t *data_at(MtPerf *perf, const MtPerfBuffer *buffer, uint32_t offset)
{
    return &buffer->map[perf->buffers.page_bytes +
                        ((buffer->tail + offset) & (perf->buffers.data_bytes - 1))];
}

static MtPerfHeader next_header(MtPerf *perf, const MtPerfBuffer *buffer)
{
    MtPerfHeader header;
    memcpy(&header, data_at(perf, buffer, 0), sizeof header);
    return header;
}

static void find_next_time(MtPerf *perf, MtPerfBuffer *buffer)
{
    if (buffer->tail == buffer->head)
        return;
    MtPerfHeader header = next_header(perf, buffer);
    if (header.size < sizeof header + sizeof(MtPerfIdentity) || header.size % 8 ||
        header.size > buffer->head - buffer->tail) {
        buffer->tail = buffer->head;
        return;
    }
    size_t identity = header.type == MT_PERF_SAMPLE ? sizeof header + sizeof(uint64_t)
                                                    : header.size - sizeof(MtPerfIdentity);
    memcpy(&buffer->next_time_ns,
           data_at(perf, buffer, (uint32_t)(identity + offsetof(MtPerfIdentity, time_ns))),
           sizeof buffer->next_time_ns);
}

static void visit_next(MtPerf *perf, MtPerfBuffer *buffer, MtPerfVisitor *visit)
{
    static uint64_t joined[MAX_RECORD_BYTES / sizeof(uint64_t)];
    MtPerfHeader header = next_header(perf, buffer);
    const uint8_t *record = data_at(perf, buffer, 0);
    size_t before_end = perf->buffers.data_bytes - (buffer->tail & (perf->buffers.data_bytes - 1));
    if (header.size > before_end) {
        record = memcpy(joined, record, before_end);
        memcpy((uint8_t *)joined + before_end, &buffer->map[perf->buffers.page_bytes],
               header.size - before_end);
    }
    visit(perf, &header, mt_cursor(record + sizeof header, header.size - sizeof header));
    buffer->tail += header.size;
    find_next_time(perf, buffer);
    /* Pairs with the kernel's look at the tail before it overwrites anything. */
    atomic_store_explicit(position_at(buffer, MT_PERF_TAIL_OFFSET), buffer->tail,
                          memory_order_release);
}

static MtPerfBuffer *find_oldest(MtPerf *perf)
{
    MtPerfBuffer *oldest = NULL;
    for (uint32_t i = 0; i < perf->buffers.all.count; i++) {
        MtPerfBuffer *buffer = &perf->buffers.all.items[i];
        if (buffer->tail != buffer->head &&
            (!oldest || buffer->next_time_ns < oldest->next_time_ns))
            oldest = buffer;
    }
    return oldest;
}

MtBuffersState mt_perf_buffers_read(MtPerf *perf, MtPerfVisitor *visit)
{
    uint32_t fullest_bytes = 0;
    for (uint32_t i = 0; i < perf->buffers.all.count; i++) {
        MtPerfBuffer *buffer = &perf->buffers.all.items[i];
        /* Pairs with the kernel's barrier between a record and the head. */
        buffer->head =
            atomic_load_explicit(position_at(buffer, MT_PERF_HEAD_OFFSET), memory_order_acquire);
        if (fullest_bytes < buffer->head - buffer->tail)
            fullest_bytes = buffer->head - buffer->tail;
        find_next_time(perf, buffer);
    }
    for (MtPerfBuffer *buffer; (buffer = find_oldest(perf));)
        visit_next(perf, buffer, visit);
    if (!fullest_bytes)
        return MT_BUFFERS_EMPTY;
    return fullest_bytes > perf->buffers.data_bytes / FILLING_SHARE ? MT_BUFFERS_FILLING
                                                                    : MT_BUFFERS_IN_USE;
}
