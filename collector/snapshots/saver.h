/* Writes snapshots in a child process, so that slow flash never holds up a traced program. */
#pragma once

#include "collector/ingest/registry.h"
#include "collector/snapshots/store.h"

typedef struct {
    int64_t size; /* Or a negative errno. */
    uint32_t run;
} MtSaved;

/* It starts as zeros, but for the first two. */
typedef struct {
    MtRegistry *registry;
    MtStream *stream;
    bool is_saving;
    pid_t writer; /* The child that saves to the state folder. */
    int result_fd;
    MtSaved result;
    void *reserve;
    pid_t sender; /* The child that writes to a socket. */
} MtSaver;

/* Keeps, or lets go of, as much memory as writing a snapshot takes. */
void mt_saver_keep_reserve(MtSaver *saver);
void mt_saver_spend_reserve(MtSaver *saver);

/* Only while it is idle. If no child can be had, it does the work itself. */
void mt_saver_start_saving(MtSaver *saver, const MtStoreOrder *order);
bool mt_saver_is_saving(const MtSaver *saver);

/* Returns true once for each start, when that has finished. */
bool mt_saver_take_result(MtSaver *saver, bool waits, MtSaved *out);

/* Writes a snapshot to a socket. Returns false if another is still being sent. */
bool mt_saver_send(MtSaver *saver, int fd, uint64_t limit_bytes);
