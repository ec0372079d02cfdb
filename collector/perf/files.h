/* The files that sampled processes run, each mapped once for all of them. */
#pragma once

#include "collector/base/budget.h"
#include "collector/perf/support.h"
#include "common/maps.h"
#include "common/unwind/sample/sample.h"

enum { MT_MAX_CODE_SEGMENTS = 4 };

typedef struct MtPerfFile {
    struct MtPerfFile *next;
    uint64_t identity;
    uint64_t device; /* These two are 0 if it was not found. */
    uint64_t inode;
    uint32_t users;
    uint64_t unused_since_ms;
    const uint8_t *bytes; /* NULL if it could not be read. */
    size_t size;
    bool is_copy;
    bool is_shim;
    bool is_opened; /* The rest is filled in at its first sample. */
    uint16_t module;
    MtUnwindFile *unwind;
    struct {
        uint64_t offset;
        uint64_t size;
        uint64_t address;
    } code[MT_MAX_CODE_SEGMENTS];
    char path[];
} MtPerfFile;

/* Returns the file behind a mapping of the process, with no user added; NULL if it has none. */
MtPerfFile *mt_perf_file_find(MtPerf *perf, uint32_t pid, const MtMapsLine *mapping);

/* Fills in `module`, and `unwind` if it can. `arch` may be NULL; it is for code without headers. */
void mt_perf_file_open(MtPerf *perf, MtPerfFile *file, const MtArch *arch);

/* The ELF address of an offset in the file. Where that is unknown, the offset itself. */
uint64_t mt_perf_file_address(const MtPerfFile *file, uint64_t offset);

/* The stream's name for its architecture, or "". */
const char *mt_perf_file_arch(const MtPerfFile *file);

/* Frees those that have had no user for a while, or with `at_once` all that have none. */
void mt_perf_files_tend(MtPerf *perf, bool at_once);
