/* Reads the program headers of an ELF file that is loaded in this process. */
#pragma once

#include "common/maps.h"
#include "common/unwind/unwind.h"
#include "common/writer.h"

#include <link.h>

typedef struct {
    uintptr_t bias;
    const ElfW(Phdr) * headers;
    unsigned header_count;
} MtImage;

/* Returns false unless `mapping` belongs to a native ELF file with `address` in its code. */
bool mt_image_from_mapping(const MtMapping *mapping, uintptr_t address, MtImage *out);

bool mt_image_has_code_at(const MtImage *image, uintptr_t address);

void mt_image_describe(const MtImage *image, MtModule *out);

/* The address of the first segment of `type`, or 0. */
uintptr_t mt_image_segment(const MtImage *image, unsigned type);

/* Its size is 0 if the file has none. */
MtSpan mt_image_build_id(const MtImage *image);

/* Writes what the collector needs as a module record. */
void mt_image_write_record(const MtImage *image, const char *path, MtWriter *writer);
