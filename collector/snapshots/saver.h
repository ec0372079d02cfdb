/* Writes snapshots in a child process, so that slow flash never holds up a traced program. */
#pragma once

#include "collector/snapshots/store.h"

typedef struct {
    int64_t size; /* Or a negative errno. */
    uint32_t run;
} MtSaved;

/* Only while it is idle. If no child can be had, it does the work itself. */
void mt_saver_start_saving(const MtStoreOrder *order);
bool mt_saver_is_saving(void);

/* Returns true once for each start, when that has finished. */
bool mt_saver_take_result(bool waits, MtSaved *out);

/* Writes a snapshot to a socket. Returns false if another is still being sent. */
bool mt_saver_send(int fd, uint64_t limit_bytes);
