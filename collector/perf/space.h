/* Where one process has its code. */
#pragma once

#include "collector/perf/files.h"
#include "collector/perf/support.h"

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    MtPerfFile *file;
} MtPerfMapping;

/* All zeros is empty. */
typedef struct {
    MT_ARRAY(MtPerfMapping) mappings; /* By address, and apart. */
    MtPerfFile *program;              /* The first that was mapped. */
    bool has_shim;
    bool has_started; /* A sample was in the program's own code, so the loader is done. */
} MtPerfSpace;

/* It replaces whatever was there. The kernel never tells of an unmapping. */
void mt_perf_space_map(MtPerf *perf, MtPerfSpace *space, uint32_t pid, const MtMapsLine *mapping);

/* Adds what /proc has. */
void mt_perf_space_load(MtPerf *perf, MtPerfSpace *space, uint32_t pid);

/* `space` must be empty. */
void mt_perf_space_copy(MtPerfSpace *space, const MtPerfSpace *original);
void mt_perf_space_clear(MtPerfSpace *space);

/* Returns the file at `address`, opened, and the offset in it; or NULL. */
MtPerfFile *mt_perf_space_find(MtPerf *perf, const MtPerfSpace *space, uint64_t address,
                               uint64_t *offset);

/* The ABI of its program, or NULL if that cannot be unwound. */
const MtArch *mt_perf_space_arch(MtPerf *perf, const MtPerfSpace *space);
