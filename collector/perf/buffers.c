#include "collector/perf/buffers.h"

#include "collector/base/budget.h"
#include "collector/perf/source.h"
#include "collector/perf/support.h"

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

typedef struct {
    uint8_t *map; /* A page of positions, then the records. */
    int fd;       /* An event that never runs, and only owns the buffer. */
    unsigned cpu;
    uint32_t head; /* Positions run on for ever. Only their low halves matter. */
    uint32_t tail;
    uint64_t next_time_ns;
} Buffer;

static MT_ARRAY(Buffer) buffers;
static uint32_t data_bytes;
static size_t page_bytes;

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
    while (bytes > USUAL_MIN_BYTES && (uint64_t)bytes * count * RAM_SHARE > mt_memory_installed())
        bytes /= 2;
    while (bytes > MIN_BYTES && (uint64_t)bytes * count * BUDGET_SHARE > mt_memory_limit())
        bytes /= 2;
    return bytes;
}

uint32_t mt_perf_buffers_stack_bytes(void)
{
    mt_perf_buffers_open();
    return data_bytes > USUAL_MIN_BYTES ? 32 << 10 : 16 << 10;
}

void mt_perf_buffers_close(void)
{
    for (uint32_t i = 0; i < buffers.count; i++) {
        munmap(buffers.items[i].map, page_bytes + data_bytes);
        close(buffers.items[i].fd);
        mt_memory_refund(data_bytes);
    }
    mt_array_clear(&buffers);
}

static MtPerfAttr owner = {
    .type = MT_TYPE_SOFTWARE,
    .config = MT_SOFTWARE_DUMMY,
    .disabled = true,
    .exclude_kernel = true,
};

/* -ENOBUFS means that a smaller one may do. */
static int open_buffer(unsigned cpu)
{
    int fd = mt_perf_open(&owner, 0, (int)cpu);
    if (fd == -ENOENT) { /* Before Linux 3.12. */
        owner.config = MT_SOFTWARE_CPU_CLOCK;
        fd = mt_perf_open(&owner, 0, (int)cpu);
    }
    if (fd < 0)
        return fd;
    if (mt_array_reserve(&buffers, buffers.count + 1) && mt_memory_charge(data_bytes)) {
        void *map = mmap(NULL, page_bytes + data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (map != MAP_FAILED) {
            buffers.items[buffers.count++] = (Buffer){ .map = map, .fd = fd, .cpu = cpu };
            return 0;
        }
        mt_memory_refund(data_bytes);
    }
    close(fd);
    return -ENOBUFS;
}

static int open_all(void)
{
    int error = 0;
    const char *cpus = mt_perf_online_cpus();
    for (uint64_t cpu, last; !error && mt_perf_read_range(&cpus, &cpu, &last);) {
        for (; !error && cpu <= last; cpu++)
            error = open_buffer((unsigned)cpu);
    }
    if (error)
        mt_perf_buffers_close();
    return error;
}

const char *mt_perf_buffers_open(void)
{
    if (buffers.count)
        return NULL;
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    data_bytes = wanted_bytes();
    int error;
    while ((error = open_all()) == -ENOBUFS && data_bytes > MIN_BYTES)
        data_bytes /= 2;
    if (error == -ENOBUFS)
        return "there is no memory for the kernel's buffers: raise the sysctl "
               "kernel.perf_event_mlock_kb, ulimit -l or MEMTRACE_MEMORY";
    return error ? mt_perf_explain(error, &owner, MT_TARGET_TRACED) : NULL;
}

bool mt_perf_buffers_connect(int fd, unsigned cpu)
{
    for (uint32_t i = 0; i < buffers.count; i++) {
        if (buffers.items[i].cpu == cpu)
            return ioctl(fd, MT_PERF_IOCTL_SET_OUTPUT, buffers.items[i].fd) == 0;
    }
    return false;
}

static _Atomic uint32_t *position_at(const Buffer *buffer, size_t offset)
{
    return (_Atomic uint32_t *)(void *)&buffer->map[offset] +
           (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

/* Records are made of 8-byte words, so no word wraps around. */
static const uint8_t *data_at(const Buffer *buffer, uint32_t offset)
{
    return &buffer->map[page_bytes + ((buffer->tail + offset) & (data_bytes - 1))];
}

static MtPerfHeader next_header(const Buffer *buffer)
{
    MtPerfHeader header;
    memcpy(&header, data_at(buffer, 0), sizeof header);
    return header;
}

static void find_next_time(Buffer *buffer)
{
    if (buffer->tail == buffer->head)
        return;
    MtPerfHeader header = next_header(buffer);
    if (header.size < sizeof header + sizeof(MtPerfIdentity) || header.size % 8 ||
        header.size > buffer->head - buffer->tail) {
        buffer->tail = buffer->head;
        return;
    }
    size_t identity = header.type == MT_PERF_SAMPLE ? sizeof header + sizeof(uint64_t)
                                                    : header.size - sizeof(MtPerfIdentity);
    memcpy(&buffer->next_time_ns,
           data_at(buffer, (uint32_t)(identity + offsetof(MtPerfIdentity, time_ns))),
           sizeof buffer->next_time_ns);
}

static void visit_next(Buffer *buffer, MtPerfVisitor *visit)
{
    static uint64_t joined[MAX_RECORD_BYTES / sizeof(uint64_t)];
    MtPerfHeader header = next_header(buffer);
    const uint8_t *record = data_at(buffer, 0);
    size_t before_end = data_bytes - (buffer->tail & (data_bytes - 1));
    if (header.size > before_end) {
        record = memcpy(joined, record, before_end);
        memcpy((uint8_t *)joined + before_end, &buffer->map[page_bytes], header.size - before_end);
    }
    visit(&header, mt_cursor(record + sizeof header, header.size - sizeof header));
    buffer->tail += header.size;
    find_next_time(buffer);
    /* Pairs with the kernel's look at the tail before it overwrites anything. */
    atomic_store_explicit(position_at(buffer, MT_PERF_TAIL_OFFSET), buffer->tail,
                          memory_order_release);
}

static Buffer *find_oldest(void)
{
    Buffer *oldest = NULL;
    for (uint32_t i = 0; i < buffers.count; i++) {
        Buffer *buffer = &buffers.items[i];
        if (buffer->tail != buffer->head &&
            (!oldest || buffer->next_time_ns < oldest->next_time_ns))
            oldest = buffer;
    }
    return oldest;
}

MtBuffersState mt_perf_buffers_read(MtPerfVisitor *visit)
{
    uint32_t fullest_bytes = 0;
    for (uint32_t i = 0; i < buffers.count; i++) {
        Buffer *buffer = &buffers.items[i];
        /* Pairs with the kernel's barrier between a record and the head. */
        buffer->head =
            atomic_load_explicit(position_at(buffer, MT_PERF_HEAD_OFFSET), memory_order_acquire);
        if (fullest_bytes < buffer->head - buffer->tail)
            fullest_bytes = buffer->head - buffer->tail;
        find_next_time(buffer);
    }
    for (Buffer *buffer; (buffer = find_oldest());)
        visit_next(buffer, visit);
    if (!fullest_bytes)
        return MT_BUFFERS_EMPTY;
    return fullest_bytes > data_bytes / FILLING_SHARE ? MT_BUFFERS_FILLING : MT_BUFFERS_IN_USE;
}
