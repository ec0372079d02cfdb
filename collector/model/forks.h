/* Gives a forked child its parent's blocks as they were at the fork.
 *
 * Most children exec at once, so nothing is copied until the child does something or has lived for
 * a while. Meanwhile the parent logs its changes, to undo them in the copy. */
#pragma once

#include "collector/model/process.h"

/* The parent's messages. */
void mt_forks_mark(MtProcess *parent, uint32_t id);
void mt_forks_cancel(MtProcess *parent, uint32_t id);

/* Call after each change to the blocks of a process that has `logs_changes` set. */
void mt_forks_log(MtProcess *parent, const MtBlock *block, bool was_added);

/* Call before changes that will not be logged. */
void mt_forks_copy_for_all(MtProcess *parent);

/* Links a child to its mark, which must have been read. With no mark, it forks now. */
void mt_forks_claim(MtProcess *parent, uint32_t id, MtProcess *child);

/* Books the opening balance of a child that has `forks.origin` set. */
void mt_forks_settle(MtProcess *child);

/* Settles children that have lived long enough, and forgets marks that none has claimed. */
void mt_forks_age(MtProcess *parent);

/* Whether a mark has not been claimed yet. */
bool mt_forks_await_child(const MtProcess *parent);

void mt_forks_process_stops(MtProcess *process);
void mt_forks_drop_all(MtProcess *parent);

/* Before the parent's blocks change their weights. A child that has not joined yet will start from
 * the parent's blocks as they are then, and is marked as having lost events. */
void mt_forks_settle_all(MtProcess *parent);
