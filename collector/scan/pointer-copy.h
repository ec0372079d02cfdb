/* A long list that is scattered over the heap takes a system call for each block, and would keep
 * the program stopped for long. If there is memory to spare, the scan then reads the rest of the
 * heap in order, keeps what may be pointers beside a copy of the table, and lets the program run
 * on. */
#pragma once

#include "collector/model/blocks.h"
#include "collector/scan/noise.h"

typedef struct {
    uint8_t setting : 2; /* An MtSetting. */
    bool is_packed : 1;
    bool is_last : 1; /* Of its block. */
} MtWordFlags;

typedef enum { MT_COPY_UNTRIED, MT_COPY_FILLING, MT_COPY_GIVEN_UP, MT_COPY_READY } MtCopyStage;

/* All zeros is untried. */
typedef struct {
    MtCopyStage stage;
    bool has_failed;
    bool is_repeat; /* The block that is being read has been read before. */
    MtBlocks table; /* In place of its tick, a block has the number of its first word, or 0. */
    MT_ARRAY(uintptr_t) words;
    MT_ARRAY(MtWordFlags) flags;
    uint32_t first_word; /* Of the block that is being read. */
} MtPointerCopy;

/* Any of these three may fail. Add a block after its words. */
void mt_pointer_copy_start(MtPointerCopy *copy, const MtBlocks *original);
void mt_pointer_copy_add_word(MtPointerCopy *copy, uintptr_t word, MtSetting setting,
                              bool is_packed);
void mt_pointer_copy_add_block(MtPointerCopy *copy, const MtBlock *block, unsigned state);

/* It keeps the stage. */
void mt_pointer_copy_clear(MtPointerCopy *copy);
