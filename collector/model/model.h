/* Everything that the collector knows of traced programs: the processes, and the tables that they
 * share. Nothing here reads a ring or writes the stream. */
#pragma once

#include "collector/model/events.h"
#include "collector/model/modules.h"
#include "collector/model/process.h"
#include "collector/model/stacks.h"

/* All zeros is an empty model. */
struct MtModel {
    MtProcess *processes; /* Oldest first, so in the order of their serials. */
    uint32_t last_serial;
    MtStacks stacks;
    MT_ARRAY(uint8_t) allocators; /* By node: the MtAllocator that its stack called first. */
    MtModules modules;
    MtMarks marks;             /* Those that were set for every process. */
    uint64_t random;           /* Decides which blocks a sample keeps. */
    uint64_t next_thinning_ms; /* After an attempt that gained nothing; see ingest/cap.h. */
    size_t whole_stack_bytes;  /* What stacks took when new ones began to be cut, or 0. */
    MtEvents events;
};

#define MT_FOR_EACH_RUNNING(process, model)                                                  \
    for (MtProcess * (process) = (model)->processes; (process); (process) = (process)->next) \
        if ((process)->running)

/* Appends a process that has no ring. Returns NULL past the memory limit. */
MtProcess *mt_model_add_process(MtModel *model, const MtGreeting *greeting, uint32_t pid);

/* The latest process with this pid, or NULL. */
MtProcess *mt_model_find_pid(const MtModel *model, uint32_t pid);
MtProcess *mt_model_find_serial(const MtModel *model, uint32_t serial);

/* Takes any number for `allocator`, and ignores one that is no MtAllocator. */
void mt_model_note_allocator(MtModel *model, uint32_t node, uint32_t allocator);

/* Frees the running part of a process, once its children have what they inherit. */
void mt_model_stop_process(MtProcess *process);

/* Frees a process that has been taken off the list. */
void mt_model_free_process(MtProcess *process);

/* Frees everything. */
void mt_model_clear(MtModel *model);
