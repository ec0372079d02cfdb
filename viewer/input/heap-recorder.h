/* Does a collector's work for a file that tells only the size and stack of each block that comes
 * and goes: it writes the events, the samples and the floors of one process.
 *
 * Such a file does not tell which of several equal blocks is freed. The youngest is taken. */
#pragma once

#include "viewer/input/chunk-writer.h"

enum { MV_IMPORTED_SERIAL = 1 };

typedef struct MvHeap MvHeap;

MvHeap *mv_heap_new(MvChunks *chunks);
void mv_heap_free(MvHeap *self);

/* A shape is a size and a stack. They are numbered from 0. Returns FALSE past a limit. */
gboolean mv_heap_add_shape(MvHeap *self, guint64 size, guint32 node);

/* Each returns FALSE if there is no such shape. */
gboolean mv_heap_allocate(MvHeap *self, guint64 shape);
gboolean mv_heap_release(MvHeap *self, guint64 shape, gboolean is_temporary);

/* Ignores a tick that is not later than the last. */
void mv_heap_advance(MvHeap *self, guint64 tick);
void mv_heap_set_rss(MvHeap *self, guint64 bytes);
guint64 mv_heap_tick(const MvHeap *self);

/* Writes the process's last state. */
void mv_heap_finish(MvHeap *self, gboolean has_exited);
