/* The files that uprobes are put on, and the others in their processes. */
#include "collector/probe/symbols.h"
#include "collector/probe/verdict.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_NAMES = 4 };

static void judge(MtCursor file, const char *place)
{
    static const char *const machines[] = { "x86_64", "armv7l", "aarch64", "mips" };
    for (size_t i = 0; i < sizeof machines / sizeof *machines; i++) {
        const MtProbeWish wish = { .file = file,
                                   .place = place,
                                   .is_return = true,
                                   .machine = machines[i],
                                   .release = "6.12.0" };
        MtProbeVerdict verdict;
        if (!mt_probe_judge(&wish, &verdict) && verdict.offset >= mt_cursor_left(&file))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MtCursor file = mt_cursor(data, size);
    MtSymbolFile symbols;
    if (!mt_symbol_file_read(file, &symbols))
        return 0;
    mt_probe_judge_neighbour("/file", file, MT_NEEDS_NO_THUMB);
    mt_probe_judge_neighbour("/file", file, MT_NEEDS_PLAIN_RETURNS);
    char place[64];
    snprintf(place, sizeof place, "%u", data[size - 2] << 8 | data[size - 1]);
    judge(file, place);
    MtSymbol symbol;
    for (size_t next = 0, left = MAX_NAMES;
         left && mt_symbol_file_next(&symbols, &next, &symbol);) {
        if (!symbol.is_defined || !symbol.is_function)
            continue;
        snprintf(place, sizeof place, "%.40s+%zu", symbol.name, 4 * --left);
        judge(file, place);
    }
    return 0;
}
