/* The registers of a thread that is stopped under ptrace. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Small enough to cross a pipe in one piece. */
typedef struct {
    uint64_t sp;
    uint32_t tid;
    uint32_t size;
    uint32_t general_bytes; /* These come first, then the vector registers. */
    uint32_t unused;
    uint8_t bytes[4000];
} MtThreadRegisters;

/* Returns 0, -ESRCH if the thread is not stopped (yet), or another negative errno. */
int mt_registers_read(pid_t tid, MtThreadRegisters *out);

/* ptrace without libc's differing prototypes. Returns 0 or a negative errno. */
int mt_ptrace(long request, pid_t tid, uintptr_t address, void *data);
