/* A ledger holds one process's counters, with an account for each site. It also knows how much each
 * site held at the heap's highest point so far. The indexer keeps one for each process, and so does
 * a replay. Arithmetic wraps, so a corrupt capture gives wrong numbers and does no other harm. */
#pragma once

#include "common/site-kinds.h"

#include <glib.h>

/* A sampled event stands for a fraction of blocks, so counts are kept in 256ths. */
enum { MV_COUNT_ONE = 256 };

/* Totals round a sampled count, so later frees can take it below zero. */
static inline guint64 mv_whole_count(guint64 count)
{
    return (gint64)count < 0 ? 0 : (count + MV_COUNT_ONE / 2) / MV_COUNT_ONE;
}

typedef enum {
    MV_COUNTER_LIVE_BYTES,
    MV_COUNTER_LIVE_BLOCKS,
    MV_COUNTER_ALLOCATIONS,
    MV_COUNTER_ALLOCATED_BYTES,
    MV_COUNTER_FREES,
    MV_COUNTER_TEMPORARY,
    MV_COUNTERS,
} MvCounter;

enum { MV_SITE_KIND_BITS = 5 };
G_STATIC_ASSERT(MT_SITE_KINDS < 1 << MV_SITE_KIND_BITS);

typedef struct {
    guint64 counters[MV_COUNTERS];
    /* A new peak only advances the ledger's stamp. A site saves its share when it next changes. */
    guint64 saved_peak_bytes;
    guint32 peak_stamp;
    guint32 slice : 32 - MV_SITE_KIND_BITS; /* The last one that touched it. */
    guint32 kind : MV_SITE_KIND_BITS;       /* MtSiteKind; MT_SITE_KINDS if it is unknown. */
} MvAccount;

typedef struct {
    MvAccount *accounts; /* By site. */
    guint32 site_count;
    guint32 peak_stamp;
    guint64 heap_bytes;
    guint64 peak_bytes;
    guint64 peak_tick;
} MvLedger;

/* Whether the kind's bytes add to the process's memory. A pool's blocks, for example, do not: they
 * lie in memory that is counted already. */
static inline gboolean mv_site_kind_takes_memory(MtSiteKind kind)
{
    return mt_site_kind(kind)->adds_to_heap || mt_site_kind(kind)->is_mapped;
}

static inline gboolean mv_account_is_heap(const MvAccount *self)
{
    return mt_site_kind(self->kind)->adds_to_heap;
}

static inline guint64 mv_ledger_peak_share(const MvLedger *self, const MvAccount *account)
{
    return account->peak_stamp == self->peak_stamp ? account->saved_peak_bytes
                                                   : account->counters[MV_COUNTER_LIVE_BYTES];
}

static inline void mv_ledger_set_peak(MvLedger *self, guint64 bytes, guint64 tick)
{
    self->peak_bytes = bytes;
    self->peak_tick = tick;
    self->peak_stamp++;
}

static inline void mv_ledger_check_peak(MvLedger *self, guint64 tick)
{
    if ((gint64)self->heap_bytes > (gint64)self->peak_bytes)
        mv_ledger_set_peak(self, self->heap_bytes, tick);
}

static inline void mv_ledger_add_live(MvLedger *self, MvAccount *account, guint64 bytes,
                                      guint64 blocks)
{
    account->saved_peak_bytes = mv_ledger_peak_share(self, account);
    account->peak_stamp = self->peak_stamp;
    account->counters[MV_COUNTER_LIVE_BYTES] += bytes;
    account->counters[MV_COUNTER_LIVE_BLOCKS] += blocks;
    if (mv_account_is_heap(account))
        self->heap_bytes += bytes;
}

static inline void mv_ledger_add(MvLedger *self, MvAccount *account,
                                 const guint64 change[MV_COUNTERS])
{
    mv_ledger_add_live(self, account, change[MV_COUNTER_LIVE_BYTES],
                       change[MV_COUNTER_LIVE_BLOCKS]);
    for (int counter = MV_COUNTER_ALLOCATIONS; counter < MV_COUNTERS; counter++)
        account->counters[counter] += change[counter];
}
