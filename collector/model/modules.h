/* The ELF files that stacks refer to, each once for all processes. Ids start at 1. */
#pragma once

#include "collector/base/budget.h"
#include "common/cursor.h"
#include "common/maps.h"

typedef struct {
    uint64_t identity;
    uint8_t *record;
    size_t record_bytes;
} MtModuleEntry;

typedef MT_ARRAY(MtModuleEntry) MtModules;

/* `description` is the shim's module record, not trusted. Returns 0 if it is malformed, or past
 * the limit of memory or of 65,535 modules. */
uint16_t mt_modules_intern(MtModules *modules, MtCursor description, const char *arch);

uint32_t mt_modules_count(const MtModules *modules);

/* The module's finished record for the stream. */
MtCursor mt_modules_record(const MtModules *modules, uint32_t id);

void mt_modules_path(const MtModules *modules, uint32_t id, char out[MT_PATH_BYTES]);

/* Whether one of its loaded segments starts at this address in the file. */
bool mt_modules_has_segment(const MtModules *modules, uint32_t id, uint64_t address);

void mt_modules_clear(MtModules *modules);
