#include "collector/attach/memory.h"

#include "collector/base/autoclose.h"

#include "collector/pause/deadline.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum { READING_LIMIT_US = 20000000 };

int mt_memory_open(MtMemory *memory, uint32_t task)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/mem", task);
    mt_memory_forget(memory);
    memory->fd = open(path, O_RDWR | O_CLOEXEC);
    return memory->fd < 0 ? -errno : 0;
}

void mt_memory_close(MtMemory *memory)
{
    mt_close_if_open(&memory->fd);
}

bool mt_memory_read(const MtMemory *memory, uintptr_t address, void *out, size_t size)
{
    return pread(memory->fd, out, size, (off_t)address) == (ssize_t)size;
}

bool mt_memory_write(const MtMemory *memory, uintptr_t address, const void *data, size_t size)
{
    return pwrite(memory->fd, data, size, (off_t)address) == (ssize_t)size;
}

static const uint8_t *fetch_line(MtMemory *memory, uintptr_t start)
{
    unsigned chosen = 0;
    for (unsigned i = 0; i < MT_MEMORY_LINES; i++) {
        if (memory->lines[i].used && memory->lines[i].start == start) {
            memory->lines[i].used = ++memory->clock;
            return memory->lines[i].bytes;
        }
        if (memory->lines[i].used < memory->lines[chosen].used)
            chosen = i;
    }
    bool is_read = mt_deadline_now_us() < memory->expires_us &&
                   mt_memory_read(memory, start, memory->lines[chosen].bytes, MT_MEMORY_LINE_BYTES);
    memory->lines[chosen].start = start;
    memory->lines[chosen].used = is_read ? ++memory->clock : 0;
    return is_read ? memory->lines[chosen].bytes : NULL;
}

bool mt_memory_read_cached(void *memory, void *out, size_t size, uint64_t address)
{
    for (size_t done = 0, step; done < size; done += step) {
        uintptr_t at = (uintptr_t)address + done;
        size_t offset = at % MT_MEMORY_LINE_BYTES;
        const uint8_t *line = fetch_line(memory, at - offset);
        if (!line)
            return false;
        step = MT_MEMORY_LINE_BYTES - offset;
        step = step < size - done ? step : size - done;
        memcpy((uint8_t *)out + done, &line[offset], step);
    }
    return true;
}

void mt_memory_forget(MtMemory *memory)
{
    memory->clock = 0;
    memory->expires_us = mt_deadline_now_us() + READING_LIMIT_US;
    for (unsigned i = 0; i < MT_MEMORY_LINES; i++)
        memory->lines[i].used = 0;
}
