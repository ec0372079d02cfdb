/* Derives unwind rules from machine code alone, with no symbols and no section headers.
 *
 * Two independent witnesses know a frame's shape: the epilogue that the code leads to, and the
 * prologue that it came from. Either can be the wrong function's, so they are made to agree where
 * possible. docs/unwinding.md has the method and its measured accuracy. */
#pragma once

#include "common/unwind/code/epilogue.h"
#include "common/unwind/code/prologue.h"

enum { MT_ANALYSIS_MAX_RULES = 8 };

/* A prologue's rule, and the same frame measured from the other of sp and the frame pointer. */
typedef struct {
    MtRule rule, twin;
} MtRulePair;

typedef struct {
    MtRule rules[MT_ANALYSIS_MAX_RULES]; /* The result, most trusted first. */
    unsigned rule_count;

    /* The rest is private. */
    MtAddress site;
    bool interrupted;
    bool site_was_reached;
    bool nearest_has_table;
    unsigned reached_rank;
    uint32_t steps_left;
    MtEpilogue epilogue;
    MtFlood flood;
    MtRulePair current;
    MtRulePair reached; /* From a prologue with a path to the site. */
    MtRulePair nearest; /* From the nearest prologue that has none. */
    MtWalk walk;
} MtAnalysis;

/* Uses only `frame->pc` and `frame->interrupted`. It reads nothing outside `code`, and runs a
 * bounded number of instructions. */
void mt_analyse(const MtArch *arch, const MtImage *code, const MtRegisters *frame,
                MtAnalysis *analysis);
