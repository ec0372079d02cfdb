/* What a scan has found out about who holds a process's blocks. It is all sums by site, and has
 * none of the program's data but for previews, which the program must allow. */
#pragma once

#include "collector/model/tally.h"

typedef struct {
    uint8_t size;
    uint8_t bytes[MT_MAX_PREVIEW_BYTES];
} MtPreview;

/* The blocks of one site that were reached along one path. Steps are numbered from 1. */
typedef struct {
    uint64_t bytes;
    uint64_t total_bytes; /* With those of all later steps. */
    uintptr_t place;      /* It depends on the link; see the stream's format. */
    uintptr_t example;    /* The address of one of the blocks. */
    uint32_t span;        /* From the first variable to the last, if there are several. */
    uint32_t blocks;
    uint32_t site;
    uint16_t parent; /* An earlier step, or 0 if the link is from a root. */
    uint16_t module; /* Of a variable. */
    uint16_t number; /* Its next one, while the steps are pruned or merged. */
    uint16_t entry;  /* The place of the first pointer that led here, or 0. */
    uint8_t link;    /* An MtLink. */
    uint8_t depth;
    uint8_t merit; /* The higher, the more it tells of who holds a block. */
} MtHolderStep;

/* What one block of a site starts with. */
typedef struct {
    uintptr_t vtable; /* An address in the module. */
    uint32_t site;
    uint16_t module; /* 0 if the block does not look like a C++ object. */
    MtPreview preview;
} MtHolderExample;

typedef struct {
    uint32_t site;
    uint32_t bytes; /* Of the heaviest path through it. */
} MtHoldingSite;

/* All zeros is none. */
typedef struct {
    uint32_t flags; /* MT_HOLDERS_* */
    uint64_t tick;
    uint64_t unplaced_bytes;
    MT_ARRAY(MtHolderStep) steps;
    MtTally sums; /* The kind is an MtHolderRow, and the detail is that row's other site. */
    MT_ARRAY(MtHolderExample) examples;
    MT_ARRAY(MtHoldingSite) sites; /* Sorted. */
} MtHolders;

/* Keeps the heaviest steps and sums, at most `most_rows` of each, and gives back what it can. Call
 * it once the steps have their totals. */
void mt_holders_prune(MtHolders *holders, uint32_t most_rows);

void mt_holders_clear(MtHolders *holders);

/* The lightest row that is written where sites under `light_bytes` are summed. */
static inline uint64_t mt_holders_least_bytes(uint64_t light_bytes)
{
    return light_bytes ? light_bytes + 1024 : 0;
}

/* Whether the site is on a path that is written then. */
bool mt_holders_need_site(const MtHolders *holders, uint32_t site, uint64_t light_bytes);
