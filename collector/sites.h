/* The running totals of one process, for each stack, thread and kind that has allocated. */
#pragma once

#include "collector/index.h"
#include "collector/memory.h"
#include "common/format.h"

typedef struct {
    uint32_t node;
    uint16_t thread;
    uint8_t kind;
    bool has_series; /* In the floors. */
    uint32_t epoch;  /* Of the latest change. */
    uint32_t tick;   /* Likewise; its low bits. */
    uint32_t live_blocks;
    uint64_t allocations;
    uint64_t allocated_bytes;
    uint64_t frees;
    uint64_t temporary;
    uint64_t live_bytes;
    uint64_t floor_bytes; /* The least that it has held from one tick to the next, of late. */
    /* A new peak touches no site. Instead each saves its bytes when it first changes after one. */
    uint64_t bytes_at_peak;
    uint64_t saved_at_peak; /* The process's peak when it did. */
} MtSite;

typedef struct {
    MT_ARRAY(MtSite) all;
    MtIndex index;
} MtSites;

#define MT_NO_SITE UINT32_MAX

/* Returns the site's id, or MT_NO_SITE past a limit. */
uint32_t mt_sites_intern(MtSites *sites, uint32_t node, uint16_t thread, MtSiteKind kind);
void mt_sites_clear(MtSites *sites);

static inline uint64_t mt_site_bytes_at_peak(const MtSite *site, uint64_t peak_bytes)
{
    return site->saved_at_peak == peak_bytes ? site->bytes_at_peak : site->live_bytes;
}
