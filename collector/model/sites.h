/* The running totals of one process, for each stack, thread and kind that has allocated. */
#pragma once

#include "collector/base/budget.h"
#include "collector/base/index.h"
#include "collector/model/events.h"
#include "common/site-kinds.h"

/* Any higher value of MtSite.sampling is the log2 of the site's own gap between samples. */
enum { MT_SAMPLED_BY_SHIM = 1 };

/* 80 bytes on a 32-bit device. What each event touches comes first. */
typedef struct {
    uint64_t allocations;
    uint64_t allocated_bytes;
    uint64_t temporary;
    size_t live_bytes;
    uint32_t live_blocks;
    uint32_t moment; /* The process's, while plain sums are all that an event takes. */
    MtSiteCode event_code;
    uint16_t thread;
    uint8_t kind;
    uint8_t sampling; /* 0: every block is kept. */
    uint32_t node;
    /* Allocations less frees, less `live_blocks`. A plain event leaves it as it is. */
    uint32_t uncounted_blocks;
    uint32_t epoch;     /* Of the latest change. */
    uint32_t low_stamp; /* The low point at which it held `low_bytes`; see growth.h. */
    size_t low_bytes;
    size_t counted_bytes; /* What the growth history has of it so far. */
    /* A new peak touches no site. Instead each saves its bytes when it first changes after one. */
    size_t bytes_at_peak;
    size_t saved_at_peak; /* The process's peak when it did. */
} MtSite;

typedef struct {
    MT_ARRAY(MtSite) all;
    MtIndex index;
} MtSites;

#define MT_NO_SITE UINT32_MAX

/* Returns the site's id, or MT_NO_SITE past a limit. */
uint32_t mt_sites_intern(MtSites *sites, uint32_t node, uint16_t thread, MtSiteKind kind);

/* The same, but it adds none. */
uint32_t mt_sites_find(const MtSites *sites, uint32_t node, uint16_t thread, MtSiteKind kind);

void mt_sites_clear(MtSites *sites);

/* Changes how many blocks are live, but not how many have been freed. */
static inline void mt_site_count_live(MtSite *site, uint32_t blocks)
{
    site->live_blocks += blocks;
    site->uncounted_blocks -= blocks;
}

static inline uint64_t mt_site_frees(const MtSite *site)
{
    int64_t frees =
        (int64_t)site->allocations - (int32_t)(site->live_blocks + site->uncounted_blocks);
    return frees > 0 ? (uint64_t)frees : 0;
}

static inline size_t mt_site_bytes_at_peak(const MtSite *site, uint64_t peak_bytes)
{
    return site->saved_at_peak == (size_t)peak_bytes ? site->bytes_at_peak : site->live_bytes;
}

/* Adds the counters, but for the share of the peak. */
void mt_site_add(MtSite *sum, const MtSite *site);
