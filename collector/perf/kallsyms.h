/* Names for the kernel's code. /proc/kallsyms takes seconds to read on a slow device, so it is
 * read in steps. Only the symbols that samples need outlast the sampling. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/perf/support.h"

/* Starts reading, unless that has been done. Returns the kernel's module, or 0 without memory. */
uint16_t mt_kallsyms_start(void);

/* An address as the stream has it. */
uint32_t mt_kallsyms_offset(uint64_t address);

/* Asks for the name at such an offset. The kernel's frames among the stacks get theirs unasked. */
void mt_kallsyms_want(uint32_t offset);

/* Reads on, or with `to_the_end` all the rest, and names what is wanted. Returns whether there is
 * more to read. */
bool mt_kallsyms_work(bool to_the_end);

/* Calls `visit` with the name of each function. */
void mt_kallsyms_visit(MtNameVisitor *visit, void *context);

/* Frees all but the symbols that were wanted. */
void mt_kallsyms_stop(void);

bool mt_kallsyms_has_news(void);
void mt_kallsyms_describe(MtEncoder *encoder, uint32_t since);
