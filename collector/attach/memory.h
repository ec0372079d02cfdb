/* Reads and writes another process's memory through /proc, which passes over a page's protection as
 * a debugger does. The descriptor stays with one address space, so nothing reaches a program that
 * the process has gone on to exec. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MT_MEMORY_LINES = 4, MT_MEMORY_LINE_BYTES = 2048 };

typedef struct {
    int fd;
    unsigned clock;
    uint64_t expires_us; /* From then on, cached reads fail: damaged tables could be endless. */
    struct {
        uintptr_t start;
        unsigned used; /* The clock at its latest use; 0 if it holds nothing. */
        uint8_t bytes[MT_MEMORY_LINE_BYTES];
    } lines[MT_MEMORY_LINES];
} MtMemory;

/* `task` is a thread that is alive. Returns 0 or a negative errno. Close it either way. */
int mt_memory_open(MtMemory *memory, uint32_t task);
void mt_memory_close(MtMemory *memory);

/* Each moves exactly `size` bytes, or fails. */
bool mt_memory_read(const MtMemory *memory, uintptr_t address, void *out, size_t size);
bool mt_memory_write(const MtMemory *memory, uintptr_t address, const void *data, size_t size);

/* An MtElfReader, for many small reads. It may give bytes as they were when last forgotten. */
bool mt_memory_read_cached(void *memory, void *out, size_t size, uint64_t address);
void mt_memory_forget(MtMemory *memory); /* It also gives them their time anew. */
