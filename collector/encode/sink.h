/* One receiver of the stream, a file or a viewer, with the bytes that it has not taken yet. */
#pragma once

#include "common/chunk.h"
#include "common/noise.h"

/* How far a viewer that gets no events has been brought. */
typedef struct {
    uint32_t since_epoch; /* It has everything older. */
    uint32_t pass_epoch;  /* When the pass under way began; 0 between passes. */
    uint32_t process;     /* Where that pass goes on. */
    uint32_t site;
    uint32_t source;          /* Once the sites are done: a place in the table of sources, ... */
    uint32_t source_position; /* ... and in that source. */
    uint32_t modules_sent;
    uint32_t nodes_sent;
    uint64_t next_pass_ms;
    bool is_opening;
} MtProgress;

enum { MT_MAX_REWINDS = 16, MT_REWIND_SPACING_BYTES = 64 << 10 };

/* A place in the queue between two flushes, from which a viewer could be caught up instead. */
typedef struct {
    uint64_t position; /* In the whole stream. */
    uint64_t tick;
    MtProgress progress;
} MtRewind;

/* The head of the queue, encrypted. Its text stays in the queue until all of it is written. */
typedef struct {
    MtCipher *cipher;
    size_t plain_bytes;
    MtCursor unwritten;
    uint8_t bytes[MT_FRAME_OVERHEAD_BYTES + MT_MAX_FRAME_BYTES];
} MtFrame;

typedef struct MtSink {
    struct MtSink *next;
    int fd;
    bool is_file;
    bool is_trusted; /* Its viewer is the collector's own user, or root. */
    bool is_live;    /* It gets events. Otherwise it is catching up. */
    bool wants_end;
    bool has_end; /* The last chunk is an end chunk. */
    int error;    /* A negative errno, after which nothing is kept. */
    MtProgress progress;
    MtRewind rewinds[MT_MAX_REWINDS]; /* Oldest first. Several, since the link may pass some. */
    uint32_t rewind_count;

    uint64_t total_bytes;
    uint64_t limit_bytes; /* From the first chunk that would pass it, only an end is taken. */
    bool is_full;

    uint8_t *queue;
    size_t queue_start;
    size_t queue_end;
    size_t queue_capacity;
    MtFrame *frame;       /* NULL unless it is sealed. */
    uint64_t empty_at_ms; /* When the queue was last empty, or last moved. */
    uint64_t moved_at_ms;
} MtSink;

/* Borrows `fd`, and queues the stream's header. With -1, bytes are only counted. */
void mt_sink_init(MtSink *sink, int fd, bool is_file);
void mt_sink_clear(MtSink *sink);

/* Encrypts all that it writes. Call it before the first write. It borrows `cipher`. */
void mt_sink_seal(MtSink *sink, MtCipher *cipher);

void mt_sink_add(MtSink *sink, const MtChunk *chunk);

/* Adds an end chunk, unless it has one. In a file, the next chunk overwrites it. */
void mt_sink_add_end(MtSink *sink);

/* Writes as much as goes without waiting; to a file, everything. */
void mt_sink_write(MtSink *sink);

static inline size_t mt_sink_backlog(const MtSink *sink)
{
    return sink->queue_end - sink->queue_start;
}

/* Offers the end of the queue as a place to rewind to. */
void mt_sink_offer_rewind(MtSink *sink, const MtRewind *end);

/* Returns the earliest place after which nothing has been written, or NULL. */
const MtRewind *mt_sink_first_rewind(const MtSink *sink);

/* Drops what was queued after `place`. */
void mt_sink_rewind(MtSink *sink, const MtRewind *place);
