/* Names for the kernel's code. /proc/kallsyms takes seconds to read on a slow device, so it is
 * read in steps. Only the symbols that samples need outlast the sampling. */
#pragma once

#include "collector/base/budget.h"
#include "collector/encode/encoder.h"
#include "collector/perf/support.h"
#include <stdio.h>

/* `text` is a position among texts, each a name and its owner with a NUL after both. */
typedef struct {
    uint32_t offset;
    uint32_t text : 31;
    uint32_t is_kept : 1;
} MtKernelSymbol;

typedef struct {
    uint32_t offset;
    uint32_t size;
    uint32_t text;
    uint32_t epoch;
} MtKeptSymbol;

typedef MT_ARRAY(char) MtKernelTexts;

typedef struct {
    FILE *input;
    bool has_started;
    bool has_passed_base;
    uint64_t base; /* The address of _stext, or 0. */
    MT_ARRAY(MtKernelSymbol) symbols;
    MtKernelTexts texts;
    uint32_t sorted_count;
    MT_ARRAY(uint32_t) wanted;
    MT_ARRAY(MtKeptSymbol) kept;
    MtKernelTexts kept_texts;
    uint32_t named_nodes;
    uint16_t module;
    uint32_t module_epoch;
} MtKallsyms;

/* Starts reading, unless that has been done. Returns the kernel's module, or 0 without memory. */
uint16_t mt_kallsyms_start(MtPerf *perf);

/* An address as the stream has it. */
uint32_t mt_kallsyms_offset(MtPerf *perf, uint64_t address);

/* Asks for the name at such an offset. The kernel's frames among the stacks get theirs unasked. */
void mt_kallsyms_want(MtPerf *perf, uint32_t offset);

/* Reads on, or with `to_the_end` all the rest, and names what is wanted. Returns whether there is
 * more to read. */
bool mt_kallsyms_work(MtPerf *perf, bool to_the_end);

/* Calls `visit` with the name of each function. */
void mt_kallsyms_visit(MtPerf *perf, MtNameVisitor *visit, void *context);

/* Frees all but the symbols that were wanted. */
void mt_kallsyms_stop(MtPerf *perf);

bool mt_kallsyms_has_news(MtPerf *perf);
void mt_kallsyms_describe(MtPerf *perf, MtEncoder *encoder, uint32_t since);
