/* What the symbolizer's files share. */
#pragma once

#include "viewer/symbols/debug-info.h"
#include "viewer/symbols/locator.h"
#include "viewer/symbols/symbol-table.h"

struct MvModuleSymbols {
    MvSymbolizer *symbolizer;
    MvLocator *locator;
    MvModuleInfo *module;
    guint cache_state;
    MvModuleFiles *found;
    char *warning;
    guint64 kernel_start; /* 0 unless this is a kernel with _stext. */

    GMutex lock; /* For the rest, which grows as it is used. */
    MvNames *names;
    MvSymbolTable *symbols;
    MvDebugInfo *debug_info; /* May be NULL, like `code`. */
    MvCodeFile *code;
    gboolean has_sought_code;
};

/* `problems` has an MvAttempt for each of the module's files that could not be read in full. */
char *mv_module_symbols_compose_warning(const MvModuleSymbols *self, const GPtrArray *problems);
