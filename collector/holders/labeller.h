/* Works out who holds each block, from the pointers that a scan comes across.
 *
 * Each block gets a label, which stands for its step on a path (paths.h) and for the set of sites
 * that it depends on (site-sets.h). A later pointer can change the label. The block is then stale
 * until it has been read again, which passes the change on to what it points to.
 *
 * It never fails. When memory is short it tells less apart, and when it is stopped, what it has
 * found so far still holds. */
#pragma once

#include "collector/holders/block-notes.h"
#include "collector/holders/paths.h"
#include "collector/holders/referrers.h"
#include "collector/holders/site-sets.h"

/* A label is the number of a step, if its set is empty, or this plus the number of a pair. */
enum { MT_LABEL_PAIR = 1 << 14, MT_LABEL_STALE = 1 << 15 };

/* What an earlier pointer of the same kind has led to. */
typedef struct {
    uint32_t holder_site;
    uint32_t site;   /* Then bits for a doubt, and for having the holder's size. */
    uint32_t labels; /* The holder's, and the one that the block had. */
    uint16_t label;
    uint16_t referrer;
} MtPrecedent;

enum { MT_PRECEDENTS = 512 };

typedef struct {
    uintptr_t address;
    size_t size;
    uint32_t site;
    uint16_t label; /* 0 while no block with a label is being read. */
} MtHolder;

/* All zeros is off. */
typedef struct {
    bool is_on;
    bool has_started;
    bool has_all_paths; /* Every block that can be reached has been read once. */
    bool is_settled;    /* And none is stale. */
    const MtProcess *process;
    MtRoot root;     /* The one being read. */
    MtHolder holder; /* Likewise. */
    MtBlockNotes notes;
    MtAllowance allowance;
    MtPaths paths;
    MtSiteSets sets;
    MtReferrers referrers;
    MtKeys pairs;          /* Of a set and a step. */
    MT_ARRAY(size_t) sums; /* The bytes of each pair. */
    MtPrecedent *precedents;
} MtLabeller;

/* It takes at most half of the memory that is left, and stays off if that is too little. */
void mt_labeller_start(MtLabeller *labeller, const MtProcess *process, const MtBlocks *table);

/* Gives back the blocks' labels, and keeps the sums. */
void mt_labeller_stop(MtLabeller *labeller);
void mt_labeller_clear(MtLabeller *labeller);

/* Goes on in a copy of the table, or else stops. */
void mt_labeller_move(MtLabeller *labeller, const MtBlocks *copy);

/* Call it before a block is read, and clear the holder's label afterwards. */
void mt_labeller_begin_block(MtLabeller *labeller, const MtEntry *entry);

bool mt_labeller_is_stale(MtLabeller *labeller, const MtEntry *entry);

/* These add a pointer to `entry`, and return whether that has made it stale. */
bool mt_labeller_add_from_root(MtLabeller *labeller, const MtEntry *entry, uintptr_t address,
                               MtDoubt doubt);

/* `place` is the pointer's offset plus one, or 0 if that is not known. */
bool mt_labeller_add_from_block(MtLabeller *labeller, const MtEntry *entry, uintptr_t place,
                                bool is_unaligned);

/* For a word that was believed to be a pointer only in the end, and is not read again. Its holder
 * had this label, or 0. */
bool mt_labeller_add_doubtful(MtLabeller *labeller, const MtEntry *entry, uint16_t holder_label);

static inline uint16_t mt_label_step(const MtLabeller *labeller, uint16_t label)
{
    return label > MT_LABEL_PAIR ? (uint16_t)mt_keys_get(&labeller->pairs, label - MT_LABEL_PAIR)
                                 : label;
}

static inline uint16_t mt_label_set(const MtLabeller *labeller, uint16_t label)
{
    return label > MT_LABEL_PAIR
               ? (uint16_t)(mt_keys_get(&labeller->pairs, label - MT_LABEL_PAIR) >> 32)
               : 0;
}
