/* Leads a process's calls to the shim's hooks, and back.
 *
 * Two kinds of word change. A function's entry in the symbol table of its library decides where
 * lazy slots and later libraries bind. Slots that are bound already are found by their relocations.
 * A word is changed only if it holds the one address, and then gets the other, so detaching needs
 * no record of what was changed, and leaves each word as the loader would have. */
#pragma once

#include "collector/attach/target.h"
#include "common/attachment.h"

enum { MT_MAX_REDIRECTIONS = 256 };

typedef struct {
    uint32_t count;
    MtRedirection items[MT_MAX_REDIRECTIONS];
    MtRedirection finish; /* Its definition is 0 if the executable has no destructor. */
} MtRedirections;

typedef struct {
    uintptr_t address;
    uintptr_t from;
    uintptr_t to;
} MtWordChange;

typedef MT_ARRAY(MtWordChange) MtWordChanges;

typedef enum { MT_TO_HOOKS, MT_TO_REAL_FUNCTIONS } MtDirection;

/* Finds the process's function for each hook of `shim`, which has no bias, so the hooks' addresses
 * lack it too. Fails if its allocator cannot be traced. */
bool mt_redirections_choose(MtTarget *target, const MtDynamic *shim, const MtShimParts *parts,
                            MtRedirections *out);

void mt_redirections_add_bias(MtRedirections *redirections, uintptr_t bias);

/* Lists the words that have yet to change, in the target's files as they were last listed. It need
 * not be stopped. */
bool mt_redirections_plan(MtTarget *target, const MtRedirections *redirections,
                          MtDirection direction, MtWordChanges *out);

/* Every thread must be stopped, since a write through /proc need not be atomic. `bias` is added to
 * each new value. Skips a word that has changed meanwhile. */
bool mt_word_changes_make(MtTarget *target, const MtWordChanges *changes, uintptr_t bias);
