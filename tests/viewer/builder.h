/* Writes streams for tests. Consecutive items of one kind share a chunk until it is flushed. */
#pragma once

#include "viewer/capture/capture.h"

typedef struct {
    GByteArray *bytes;
    GByteArray *payload;
    MtChunkKind kind;
    gboolean compresses;
    guint64 tick;
    guint64 process;
} Builder;

Builder *builder_new(void);
void builder_free(Builder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_free)

void builder_flush(Builder *self);
void builder_put(Builder *self, MtChunkKind kind, const guint64 *values, gsize count);
#define BUILDER_PUT(self, kind, ...)                          \
    builder_put(self, kind, (const guint64[]){ __VA_ARGS__ }, \
                sizeof((const guint64[]){ __VA_ARGS__ }) / sizeof(guint64))

/* The tag of a numeric field. */
#define FIELD(number) ((number) << 1)
#define BUILDER_RECORD(self, ...) BUILDER_PUT(self, MT_CHUNK_RECORDS, __VA_ARGS__, 0)

void builder_segment(Builder *self, guint64 collector, guint64 tick);
void builder_process(Builder *self, guint64 serial, guint64 start_tick);
void builder_node(Builder *self, guint64 id, guint64 parent, MtHow how, guint64 address);
void builder_site(Builder *self, guint64 process, guint64 site, guint64 node, MtSiteKind kind);

/* Moves to a process and a time; the event's own varints follow with BUILDER_PUT. */
void builder_move(Builder *self, guint64 process, guint64 tick);
void builder_end(Builder *self);

/* Indexes `size` bytes. `limits` may be NULL. Returns NULL if the header is refused. */
MvCapture *open_bytes(const guint8 *bytes, gsize size, const MvSliceLimits *limits);
