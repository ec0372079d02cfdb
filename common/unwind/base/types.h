/* The unwinder's inputs and results: addresses, registers, modules and rules. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An address in the unwound program. A 32-bit host unwinds 32-bit programs only. */
typedef uintptr_t MtAddress;

/* `size` bytes that the program sees at `start` and we see at `bytes`. */
typedef struct {
    MtAddress start;
    size_t size;
    const uint8_t *bytes;
} MtSpan;

/* x86: ebp or rbp. ARM: r11, r7. AArch64: x29. MIPS: $30, $17. */
enum { MT_FRAME_REGISTERS = 2 };

typedef struct {
    MtAddress pc; /* With the Thumb or MIPS16 bit, without a pointer signature. */
    MtAddress sp;
    MtAddress fp[MT_FRAME_REGISTERS];
    MtAddress lr;     /* Holds a value only when `interrupted`. */
    bool interrupted; /* pc is the next instruction to run, not a return address. */
} MtRegisters;

enum { MT_MAX_SEGMENTS = 8 };

typedef struct {
    MtSpan memory;
    bool executable;
} MtSegment;

/* A loaded ELF file. Addresses include the load bias; 0 means that the file has none. */
typedef struct {
    MtSegment segments[MT_MAX_SEGMENTS]; /* The file-backed part of each readable PT_LOAD. */
    unsigned segment_count;
    uint32_t elf_flags;
    MtAddress entry;
    MtAddress eh_frame_hdr;
    MtAddress exidx;
    size_t exidx_bytes;
} MtModule;

/* Removes the pointer signature from a return address of this process. */
static inline __attribute__((always_inline)) MtAddress mt_unwind_strip(MtAddress address)
{
#ifdef __aarch64__
    register MtAddress lr __asm__("x30") = address;
    __asm__("hint #7" : "+r"(lr)); /* XPACLRI, which older cores ignore. */
    return lr;
#else
    return address;
#endif
}

typedef enum {
    MT_RULE_NONE,    /* No source knows this address. */
    MT_RULE_PLAIN,   /* The equations at MtRule, and nothing else. */
    MT_RULE_SPECIAL, /* Only mt_unwind_step() can apply it: a realigned stack, a leaf, ... */
    MT_RULE_SIGNAL,  /* The kernel's signal frame: the caller is an interrupted frame. */
    MT_RULE_ENTRY,   /* The first frame of a process, thread or context: the stack is complete. */
} MtRuleKind;

typedef enum { MT_BASE_FP0, MT_BASE_FP1, MT_BASE_SP } MtRuleBase;

typedef enum {
    MT_SOURCE_TABLE = 1 << 0,
    MT_SOURCE_CODE = 1 << 1,
    MT_SOURCE_FRAME_POINTER = 1 << 2,
    MT_SOURCE_SCAN = 1 << 3,
} MtSource;

/*   cfa = base + cfa_offset         caller.pc    = word at cfa + ra_offset
 *   caller.sp = cfa                 caller.fp[i] = word at cfa + fp_offset[i], or unchanged
 *
 * A word is pointer-sized, also on n32, where the offsets name the half of the slot to read.
 * On AArch64 the return address may be signed: pass it through mt_unwind_strip().
 * For every kind, `base` and `fp_saved` tell which frame registers the rule reads and replaces. */
typedef struct {
    int32_t cfa_offset;
    int32_t ra_offset;
    int32_t fp_offset[MT_FRAME_REGISTERS];
    uint8_t kind;     /* MtRuleKind */
    uint8_t base;     /* MtRuleBase */
    uint8_t fp_saved; /* Bit i: fp_offset[i] applies. */
    uint8_t source;   /* One MtSource. */
    uint8_t form;     /* Which special or signal rule this is; private to the unwinder. */
} MtRule;

/* An instruction set with its ABI and byte order. */
typedef struct MtArch MtArch;
