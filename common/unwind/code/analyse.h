/* Derives unwind rules from machine code alone, with no symbols and no section headers, for
 * instruction sets that have a link register.
 *
 * A frame's layout can be read from two places: the epilogue that the code leads to, and the
 * prologue that it came from. Either search can stray into another function, so a rule on which
 * both agree is preferred. docs/internals/unwinding.md has the method. */
#pragma once

#include "common/unwind/code/epilogue.h"
#include "common/unwind/code/prologue.h"

/* A prologue's rule, and the same frame measured from the other of sp and the frame pointer. */
typedef struct {
    MtRule rule, twin;
    MtAddress start;
} MtRulePair;

typedef struct {
    MtRules *out;
    MtAddress site;
    bool interrupted;
    bool site_was_reached;
    bool nearest_has_table;
    bool reached_has_exit;
    uint32_t steps_left;
    MtEpilogue epilogue;
    MtFlood flood;
    MtRulePair current;
    MtRulePair reached; /* From a prologue with a path to the site. */
    MtRulePair nearest; /* From the nearest prologue that has none. */
    MtWalk walk;
} MtAnalysis;

/* MtArch.analyse, with an MtAnalysis for its work. */
void mt_analyse(const MtArch *arch, const MtView *code, const MtRegisters *frame, void *work,
                MtRules *out);

/* Returns where the prologue of the frame's function starts, with no mode bit; or 0 if there is
 * none, or it is in doubt. */
MtAddress mt_analyse_find_prologue(const MtArch *arch, const MtView *code, const MtRegisters *frame,
                                   MtAnalysis *self);
