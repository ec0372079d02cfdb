/* A checksum of a module's code, for toolchains that emit no build id. It is taken from the file,
 * since reading it in the program would bring all of its code into memory. */
#pragma once

#include "common/elf/module-record.h"

/* `segments` is as in a module record. Returns 0, -ESTALE if the file no longer has those
 * segments, or another negative errno. */
int mt_fingerprint_file(const char *path, MtCursor segments, uint32_t *out);
