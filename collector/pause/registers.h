/* The registers of a thread that is stopped under ptrace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The requests of ptrace, some of which an old libc does not name. */
enum {
    MT_TRACE_PEEK_DATA = 2,
    MT_TRACE_PEEK_USER = 3,
    MT_TRACE_POKE_USER = 6,
    MT_TRACE_CONTINUE = 7,
    MT_TRACE_GET_REGISTERS = 12,
    MT_TRACE_SET_REGISTERS = 13,
    MT_TRACE_ATTACH = 16,
    MT_TRACE_DETACH = 17,
    MT_TRACE_TO_NEXT_CALL = 24,
    MT_TRACE_SET_OPTIONS = 0x4200,
    MT_TRACE_GET_SIGNAL = 0x4202,
    MT_TRACE_GET_REGISTER_SET = 0x4204,
    MT_TRACE_SET_REGISTER_SET = 0x4205,
    MT_TRACE_SEIZE = 0x4206,
    MT_TRACE_INTERRUPT = 0x4207,
};
enum { MT_REGISTER_SET_GENERAL = 1 };

/* Small enough to cross a pipe in one piece. */
typedef struct {
    uint64_t sp;
    uint64_t pc;
    uint64_t callee_saved; /* As in MtArchPtraceLayout. */
    uint32_t tid;
    uint32_t size;
    uint32_t general_bytes; /* These come first, then the vector registers. */
    uint8_t word_bytes;
    bool was_asleep; /* In a system call, until it was stopped. */
    uint16_t unused;
    uint8_t bytes[4000];
} MtThreadRegisters;

/* Returns 0, -ESRCH if the thread is not stopped (yet), or another negative errno. */
int mt_registers_read(pid_t tid, MtThreadRegisters *out);

/* ptrace without libc's differing prototypes. Returns 0 or a negative errno. */
int mt_ptrace(long request, pid_t tid, uintptr_t address, void *data);

/* Reads a few bytes of a stopped thread's memory. */
bool mt_ptrace_read(pid_t tid, uintptr_t address, void *out, size_t size);
