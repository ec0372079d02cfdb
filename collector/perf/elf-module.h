/* Makes the stream's modules for code that samples land in, with no help from a shim. */
#pragma once

#include "collector/base/elf-headers.h"
#include "collector/encode/encoder.h"
#include "collector/perf/support.h"
#include "common/cursor.h"

/* Reads the program headers of an ELF file in memory. */
bool mt_elf_headers_from(MtCursor file, MtElfHeaders *out);

/* The stream's name for its architecture, or "". */
const char *mt_elf_arch_name(MtCursor file);

/* Each returns the module's id, or 0. A file gets the id that it has in the shim's stacks. */
uint16_t mt_elf_module(MtPerf *perf, const char *path, MtCursor file, const MtElfHeaders *elf);
uint16_t mt_elf_module_without_file(MtPerf *perf, const char *path, MtCursor build_id);

/* Writes a row of a symbols chunk. `is_first` starts a chunk. */
void mt_elf_module_describe_symbol(MtEncoder *encoder, bool is_first, uint16_t module,
                                   uint32_t address, uint32_t size, const char *name,
                                   const char *owner);
