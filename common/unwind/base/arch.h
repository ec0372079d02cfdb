/* What the unwinder knows about one ABI.
 *
 * To port it, write arch-NAME.c with an MtArch, a decoder for each instruction set (see
 * code/instruction.h), add it to unwind.h, sample/abi.c and the tests' list of ABIs, and run the
 * oracle. */
#pragma once

#include "common/unwind/base/memory.h"

/* The values of MtRule.form for MT_RULE_SPECIAL. */
typedef enum {
    /* As a plain rule, but caller.pc = lr. Only an interrupted frame can have it. */
    MT_FORM_LINK_REGISTER = 1,
    /* cfa = word at base + cfa_offset, and fp_offset counts from base. */
    MT_FORM_REALIGNED,
} MtRuleForm;

/* Offsets into the registers that the kernel saves for a signal handler. */
typedef struct {
    uint16_t pc, sp, lr, fp[MT_FRAME_REGISTERS];
    uint16_t thumb_status; /* Where the CPSR is; 0 if pc has its mode bit already. */
} MtSignalLayout;

/* One way to lay out a frame-pointer chain. Offsets count from the frame register. */
typedef struct {
    uint8_t mode; /* The low bit of the addresses of code that uses it. */
    uint8_t fp;   /* An index into MtRegisters.fp. */
    int8_t ra_offset, fp_offset, cfa_offset;
} MtFrameRecord;

/* A trampoline that makes a sigreturn call. */
typedef struct {
    uint16_t code_bytes;       /* 0: there is none. */
    uint16_t registers_offset; /* From sp to what MtSignalLayout describes. */
} MtSigreturn;

enum { MT_NO_REGISTER = 0xff };

enum { MT_MAX_RULES = 8 };

/* What the code suggests, most trusted first. */
typedef struct {
    MtRule rules[MT_MAX_RULES];
    unsigned count;
} MtRules;

typedef struct MtIsa MtIsa;

struct MtArch {
    uint8_t word_bytes;
    uint8_t slot_bytes; /* The size of a saved register. */
    uint8_t mode_mask;  /* 1 where an address's low bit selects the instruction set. */
    bool big_endian;
    bool has_link_register;
    bool signs_pointers;
    bool starts_with_jump; /* Start-up code may jump to C, with 0 for a return address. */
    uint8_t dwarf_sp;
    uint8_t dwarf_fp[MT_FRAME_REGISTERS];
    uint8_t frame_record_count;
    const MtFrameRecord *frame_records;
    MtSignalLayout signal_layout;
    /* For the analyser in code/: by the mode bit, and then the set that the bit selects instead in
     * a file with `other_isa_flag` in its ELF header. Any may be NULL. */
    const MtIsa *isa[3];
    uint32_t other_isa_flag;

    /* Uses only `frame->pc` and `frame->interrupted`, reads nothing outside `code`, and does a
     * bounded amount of work. `work` is MtWork.analyser, here and below. */
    void (*analyse)(const MtArch *arch, const MtView *code, const MtRegisters *frame, void *work,
                    MtRules *out);
    /* Whether `pc` is in the start-up code at a module's `entry`. Both have their mode bits. */
    bool (*is_process_start)(const MtArch *arch, const MtView *code, MtAddress entry, MtAddress pc,
                             void *work);

    /* The ABI's own kind of table, if it has one besides .eh_frame. */
    bool (*rule_from_index)(const MtArch *arch, const MtModule *module, MtAddress pc, MtRule *out);

    /* Each of these takes an address with its mode bit. */
    bool (*follows_call)(const MtView *code, MtAddress address);
    MtSigreturn (*sigreturn_at)(const MtView *code, MtAddress address);
    /* Whether a new thread's first function returns to `address`, inside clone(). */
    bool (*is_thread_start)(const MtView *code, MtAddress address);
    /* Whether makecontext() makes a function return to `address`. */
    bool (*is_context_start)(const MtView *code, MtAddress address);
};

/* How far clone()'s system call may be before the call to the thread's function. */
enum { MT_CLONE_WINDOW_BYTES = 192 };

/* Where in a saved register its pointer-sized part lies. */
static inline int32_t mt_arch_slot_skew(const MtArch *arch)
{
    return arch->big_endian ? arch->slot_bytes - arch->word_bytes : 0;
}

static inline MtAddress mt_arch_without_mode(const MtArch *arch, MtAddress address)
{
    return address & ~(MtAddress)arch->mode_mask;
}

static inline const MtIsa *mt_arch_isa(const MtArch *arch, const MtView *code, MtAddress address)
{
    return arch->isa[(address & arch->mode_mask) << code->has_other_isa];
}

/* Removes a pointer signature. Off the device, addresses are taken to have 48 bits. */
static inline MtAddress mt_arch_strip(const MtArch *arch, MtAddress address)
{
    if (!arch->signs_pointers)
        return address;
#ifdef __aarch64__
    return mt_unwind_strip(address);
#else
    return address & (MtAddress)0xffffffffffffULL;
#endif
}
