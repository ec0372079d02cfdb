/* Runs instructions on symbolic values. */
#pragma once

#include "common/unwind/code/instruction.h"
#include "common/unwind/code/value.h"

/* The stack slot in which a frame register or the return address was saved. */
typedef struct {
    MtValue address; /* Unknown until it is saved. */
    MtValue content;
} MtSave;

/* The machine's state on one path through the code. */
typedef struct {
    MtAddress pc;
    MtValue registers[MT_REG_COUNT];
    MtSave saves[MT_BASES]; /* That of MT_BASE_SP is not used. */
    uint8_t it_state;
    uint8_t assumed; /* A condition that is taken to hold, or MT_ALWAYS. */
    uint8_t popped;  /* A bit for each save that sp has risen above. */
    bool called;
    bool sp_from_fp;
} MtPath;

typedef struct {
    const MtArch *arch;
    const MtIsa *isa;
    MtView code;
} MtMachine;

void mt_machine_start(const MtMachine *machine, MtAddress pc, MtPath *out);

/* Applies the operations of an instruction, but not its flow. Returns false if they show that the
 * path has run from a call that never returns into another function. */
bool mt_machine_execute(const MtMachine *machine, const MtInstruction *instruction, MtPath *path);

/* Applies the effect of a call that has returned. */
void mt_machine_return_from_call(const MtMachine *machine, MtPath *path);

static inline bool mt_path_has_saved(const MtPath *path, unsigned base)
{
    return mt_value_is_initial(path->saves[base].content, base);
}
