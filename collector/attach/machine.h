/* The general registers of a stopped thread of our own ABI, and all that depends on the processor
 * in making it call the kernel. */
#pragma once

#include "collector/attach/stub.h"
#include "collector/pause/interrupted-call.h"

#include <stddef.h>

#if MT_FRAME_WORD_BYTES == 8
typedef int64_t MtFrameWord;
#else
typedef int32_t MtFrameWord;
#endif

/* What an interrupted call returns inside the kernel, which then repeats or fails it. */
enum {
    MT_RESTART_IF_ASKED = -512, /* A handler with SA_RESTART does not make it fail. */
    MT_RESTART_ALWAYS = -513,
    MT_RESTART_UNLESS_HANDLED = -514,
    MT_RESTART_WHERE_IT_WAS = -516, /* As the last, but by restart_syscall. */
};

typedef struct {
#ifdef __mips__
    int64_t words[38];
#else
    long words[34];
#endif
} MtMachine;

bool mt_machine_read(pid_t tid, MtMachine *out);
bool mt_machine_write(pid_t tid, const MtMachine *machine);

uintptr_t mt_machine_pc(const MtMachine *machine);
uintptr_t mt_machine_sp(const MtMachine *machine);

/* Whether the stub could bring back all that this thread has in its registers just now. */
bool mt_machine_can_be_restored(pid_t tid, const MtMachine *machine);

void mt_machine_set_call(MtMachine *machine, uintptr_t pc, uintptr_t sp, long number,
                         const long arguments[MT_CALL_ARGUMENTS]);

/* At the end of a call: what it returned, or a negative errno. */
long mt_machine_result(const MtMachine *machine);

/* Sets the registers as they will be in the program if no handler runs: just before an interrupted
 * call. On ARM the kernel has done that before the stop, and only `interrupted_with` tells how the
 * call goes on. */
void mt_machine_rewind(MtMachine *machine, long interrupted_with);

/* On ARM, the length of the instruction at the pc if it makes a call. Otherwise 0. */
unsigned mt_machine_rewound_call_bytes(pid_t tid, const MtMachine *machine);

/* Writes the registers and the address of a frame. */
void mt_machine_save(const MtMachine *machine, MtFrameWord out[MT_FRAME_REGISTER_COUNT + 1]);

/* Returns the stub's size, or 0 if one at `address` cannot reach the thread's pc. */
size_t mt_machine_make_stub(const MtMachine *machine, uintptr_t address,
                            uint8_t out[MT_MAX_STUB_BYTES]);
