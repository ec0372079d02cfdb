/* Writes the chunks of a capture. Each kind of chunk is collected in its own queue. The queues are
 * always flushed together and in order, so that everything is defined before a chunk refers to
 * it. */
#pragma once

#include "common/record.h"

#include <glib.h>

typedef enum {
    MV_QUEUE_DEFINITIONS,
    MV_QUEUE_NODES,
    MV_QUEUE_SITES,
    MV_QUEUE_EVENTS,
    MV_QUEUE_FLOORS,
    MV_QUEUE_STATES,
    MV_QUEUES,
} MvQueue;

typedef struct {
    int fd;
    int failure; /* An errno. */
    MtWriter queues[MV_QUEUES];
} MvChunkWriter;

void mv_chunk_writer_init(MvChunkWriter *self, int fd);
void mv_chunk_writer_clear(MvChunkWriter *self);

/* Has room for 64 KiB. It is empty if a new chunk begins, which then needs its heading. */
MtWriter *mv_chunk_writer_queue(MvChunkWriter *self, MvQueue queue);

void mv_chunk_writer_flush(MvChunkWriter *self);
void mv_chunk_writer_write_end(MvChunkWriter *self);
