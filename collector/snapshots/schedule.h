/* When snapshots are saved: on a timer, when memory runs low and when a process dies, within a
 * budget of flash writes that the less important cannot use up. */
#pragma once

#include "collector/server/options.h"
#include "collector/snapshots/store.h"

void mt_snapshots_init(const MtSnapshotOptions *options);
void mt_snapshots_tend(void);

/* The number that this collector's snapshots have, or will have. */
uint32_t mt_snapshots_run(const MtStoredList *stored);

/* Sends a snapshot to the socket, and saves one too. Returns false if it is busy with another. */
bool mt_snapshots_dump(int fd);

/* Whether a process has died that is in no snapshot, and that no viewer has been told of. */
bool mt_snapshots_owe_a_death(void);

/* Saves what is left to save, and waits for it. */
void mt_snapshots_finish(void);
