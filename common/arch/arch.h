/* What the shim and the collector need to know about the processor that they are built for.
 *
 * Each family of processors has one header in this folder. A family is the ABIs that one kernel can
 * run, since a 32-bit collector may serve 64-bit programs and the other way round. To port
 * memtrace, write such a header, include it below, and port the unwinder.
 *
 * For the ABI that is being compiled, the header defines:
 *   MT_ARCH_NAME      Its name in a capture.
 *   MT_ARCH_UNWINDER  The unwinder's MtArch for it.
 *   MT_ARCH_SYS_EXECVEAT and MT_ARCH_SYS_MEMFD_CREATE, the numbers of calls that old headers lack.
 *   MT_ARCH_AUDIT_NUMBER  The AUDIT_ARCH_* by which a seccomp filter knows it.
 *   MT_ARCH_RELOCATIONS   The members of MtArchRelocations.
 *   the body of mt_kernel_call(), for the assembler, if MT_ASSEMBLES_KERNEL_CALL is defined.
 *   the body of mt_registers_capture(), for the assembler, otherwise. It stores pc, sp and the two
 *   frame registers of MtRegisters, as they will be once it has returned.
 *
 * For the whole family, it defines the rows of these tables:
 *   MT_ARCH_ELF_ABIS         MtArchElfAbi. The first row that matches a file applies.
 *   MT_ARCH_PTRACE_LAYOUTS   MtArchPtraceLayout. The first is also what PTRACE_GETREGS returns.
 *   MT_ARCH_VECTOR_SETS      The register sets (NT_*) that hold vector registers, best first.
 *   MT_ARCH_PERF_NUMBERINGS  MtArchPerfNumbering. The first that the kernel accepts is used.
 *
 * The macros at the end of this file have defaults that suit most families. */
#pragma once

#if defined(__x86_64__) || defined(__i386__)
#include "common/arch/x86.h"
#elif defined(__aarch64__) || defined(__arm__)
#include "common/arch/arm.h"
#elif defined(__mips__)
#include "common/arch/mips.h"
#else
#error "memtrace has not been ported to this architecture: see common/arch/arch.h"
#endif

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

/* How to tell an ABI from an ELF header. */
typedef struct {
    char name[10];
    uint16_t machine;
    bool is_64;
    bool big_endian;
    uint16_t flags; /* Bits that e_flags must have. */
} MtArchElfAbi;

/* The general registers as ptrace returns them. They come in the thread's own ABI, which can be
 * told from their size. */
typedef struct {
    uint16_t bytes;
    uint8_t word_bytes;
    uint8_t sp_index;
    uint8_t pc_index;
    uint64_t callee_saved; /* A bit for each word that a function must leave as it was. */
} MtArchPtraceLayout;

/* The types of relocation that the shim can have. */
typedef struct {
    uint16_t relative;
    uint16_t absolute;
    uint16_t data_slot;
    uint16_t call_slot;
    uint16_t thread_offset;
} MtArchRelocations;

enum { MT_ARCH_PERF_REGISTERS = 5, MT_ARCH_NO_REGISTER = 64 };

/* The numbers that perf events give to pc, sp, the two frame registers and the link register. */
typedef struct {
    uint8_t in_32_bit[MT_ARCH_PERF_REGISTERS];
    uint8_t in_64_bit[MT_ARCH_PERF_REGISTERS];
} MtArchPerfNumbering;

/* The type of an argument of a system call. */
#ifndef MT_ARCH_SYSCALL_WORD
#define MT_ARCH_SYSCALL_WORD long
#endif

/* Since Linux 5.1, a new system call has the same number everywhere, counted from this. */
#ifndef MT_ARCH_SYSCALL_BASE
#define MT_ARCH_SYSCALL_BASE 0
#endif

/* Which word of the kernel's struct sigaction is the handler. */
#ifndef MT_ARCH_HANDLER_WORD
#define MT_ARCH_HANDLER_WORD 0
#endif

/* The SO_SNDTIMEO that takes two longs. Headers for a 64-bit time_t give the name to another. */
#ifndef MT_ARCH_SO_SNDTIMEO
#define MT_ARCH_SO_SNDTIMEO 21
#endif

/* glibc's RTLD_DEEPBIND, which other loaders ignore. */
#ifndef MT_ARCH_RTLD_DEEPBIND
#define MT_ARCH_RTLD_DEEPBIND 8
#endif

/* How far the thread pointer lies past the thread's variables. */
#ifndef MT_ARCH_THREAD_POINTER_BIAS
#define MT_ARCH_THREAD_POINTER_BIAS 0
#endif

/* Whether modules have ARM's exception index. Others give its segment type another meaning. */
#ifndef MT_ARCH_HAS_EXIDX
#define MT_ARCH_HAS_EXIDX 0
#endif

/* Marks a function that may be called with a stack that is not aligned as the ABI says. */
#ifndef MT_ARCH_ALIGNS_STACK
#define MT_ARCH_ALIGNS_STACK
#endif

/* Turns an address from libunwind's unw_backtrace() into a return address. */
#ifndef MT_ARCH_LIBUNWIND_PC
#define MT_ARCH_LIBUNWIND_PC(address) (address)
#endif

#endif
