/* A running process that is to be attached or detached: whether that may be done, and what it has
 * loaded. Nothing here stops it or writes to it. */
#pragma once

#include "collector/attach/dynamic.h"
#include "collector/attach/memory.h"
#include "collector/base/budget.h"
#include "collector/base/notices.h"

typedef struct {
    MtDynamic dynamic;
    uintptr_t section; /* The address of its dynamic section. */
    uintptr_t header;  /* That of its first bytes; 0 if they are not mapped. */
    uint32_t path;     /* An offset in the target's `paths`. */
} MtTargetFile;

typedef struct {
    uint32_t pid;
    uint32_t task; /* One of its threads that is alive. */
    MtMemory memory;
    uintptr_t loader_header;
    uintptr_t debug_record; /* The loader's r_debug. */

    MT_ARRAY(MtTargetFile) files; /* In the loader's order, the executable first. */
    uint32_t lasting_count;       /* So many of them were loaded at start-up, for certain. */
    MT_ARRAY(char) paths;
    MT_ARRAY(uintptr_t) bare_code; /* Where executable memory that is no file's begins. */

    char problem[MT_NOTICE_BYTES]; /* Why the latest function to return false did so. */
} MtTarget;

/* Checks that the process may be stopped and changed, and lists its files. Close it either way. */
bool mt_target_open(MtTarget *target, uint32_t pid);
void mt_target_close(MtTarget *target);

/* Lists the files anew. */
bool mt_target_list_files(MtTarget *target);

/* The first of the lasting files that defines `name`, or NULL. */
const MtTargetFile *mt_target_find(const MtTarget *target, const char *name, ElfW(Sym) * symbol);

bool mt_target_read_headers(MtTarget *target, uintptr_t header, MtElfHeaders *out);

/* Whether all that has been read since the files were listed is whole. */
bool mt_target_is_in_time(MtTarget *target);

/* Sets the problem. Returns false. */
__attribute__((format(printf, 2, 3))) bool mt_target_fail(MtTarget *target, const char *format,
                                                          ...);
