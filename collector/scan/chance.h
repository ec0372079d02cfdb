/* Decides which words among random data are pointers, and which hit a block by chance. It is used
 * only for a 32-bit program.
 *
 * Real pointers to the blocks of one site repeat a few offsets, and chance hits are spread evenly.
 * So such words, the suspects, are grouped by their source, and by the site and offset that they
 * point to. A group is believed if the random words of its source would seldom make one as large.
 * Its memory is bounded: when that runs out, it believes more, which can only hide a leak. */
#pragma once

#include "collector/model/tally.h"
#include "collector/scan/layout.h"
#include "collector/scan/noise.h"

/* A source is the site of the block that has the word, or a number past those for a root. */
#define MT_NO_SOURCE UINT32_MAX

typedef struct {
    uint32_t noise_words;
    uint32_t unreached_blocks;
} MtSourceCounts;

/* A word that waits for the verdict. */
typedef struct {
    uint32_t word;
    uint32_t source;
    bool is_amid_noise;
    bool is_counted;
    uint16_t label; /* Of the block that has it; see holders/labeller.h. */
} MtSuspect;

typedef enum {
    MT_CHANCE_OFF,     /* It believes all but what lies amid noise. */
    MT_CHANCE_HOLDING, /* Suspects are counted, and kept for the verdict. */
    MT_CHANCE_HEARING, /* They are only counted. */
    MT_CHANCE_JUDGED,
} MtChanceStage;

enum { MT_USUAL_OFFSET_BITS = 1 << 16 };

/* All zeros is off. */
typedef struct {
    MtChanceStage stage;
    bool has_overflowed;
    bool has_unheard_blocks;
    uint32_t site_count;
    MT_ARRAY(MtSourceCounts) sources;
    MtTally groups;
    MT_ARRAY(MtSuspect) suspects;
    MtNoiseMap noise_map;
    uint32_t usual_offsets[MT_USUAL_OFFSET_BITS / 32]; /* By a hash of the site and the offset. */
} MtChance;

void mt_chance_start(MtChance *chance, const MtLayout *layout, uint32_t site_count);

/* Frees its memory, and turns it off. */
void mt_chance_clear(MtChance *chance);

/* Returns the number for a root, or MT_NO_SOURCE. */
uint32_t mt_chance_add_source(MtChance *chance);

/* Call these for all memory that is read, and for each plain pointer into a block. */
void mt_chance_count_noise(MtChance *chance, uint32_t source, const uint8_t *bytes, size_t size);
void mt_chance_note_offset(MtChance *chance, const MtBlock *block, uintptr_t word);

/* Whether the suspect is to be followed now. Only hits on blocks that are unreached count. */
bool mt_chance_believes(MtChance *chance, const MtSuspect *suspect, const MtBlock *block,
                        bool is_unreached);

/* Before the verdict: a counted suspect's block has been reached after all, and a block has not.
 * The second returns whether that block is to be heard: some of each site are evidence enough. */
void mt_chance_discount(MtChance *chance, const MtSuspect *suspect, const MtBlock *block);
bool mt_chance_count_unreached(MtChance *chance, const MtBlock *block);

void mt_chance_judge(MtChance *chance);
