/* What a running process holds besides memory that has an address: descriptors, threads and
 * System V segments. collector/ingest/resources.h keeps these up to date. */
#pragma once

#include "collector/model/blocks.h"
#include "collector/model/ranges.h"

/* A thread that is starting, is running, or has ended and waits to be joined. */
typedef struct {
    uintptr_t key; /* Its pthread_t, or the shim's id for it until it has started. */
    MtBirth birth;
    MtBlock stack;  /* Only the size is set until it has started. */
    bool is_booked; /* If not, the entry only remembers a detach that came before the start. */
    bool has_started;
    bool has_ended;
    bool is_detached;
} MtThreadLife;

/* A segment that the process has made and not removed, or one attachment of such a segment. */
typedef struct {
    uint32_t id;
    bool is_attachment;
    bool is_booked; /* A segment counts by itself only while it has no attachment. */
    MtBlock block;
} MtSegmentUse;

/* All zeros is empty. */
typedef struct {
    MtBlocks descriptors;           /* Blocks of size 1, at twice the number plus one. */
    uint32_t next_descriptor;       /* Where the comparison with /proc goes on. */
    MT_ARRAY(MtThreadLife) threads; /* By key. */
    uint32_t starting_threads;
    uint32_t early_detaches;
    MT_ARRAY(MtSegmentUse) segments;
    uint32_t next_segment; /* Where the comparison with the kernel's segments goes on. */
    uint64_t compared_ms;
} MtResources;

static inline void mt_resources_clear(MtResources *resources)
{
    mt_blocks_clear(&resources->descriptors);
    mt_array_clear(&resources->threads);
    mt_array_clear(&resources->segments);
}
