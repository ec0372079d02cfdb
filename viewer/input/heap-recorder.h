/* Does a collector's work for an imported file, which gives only the size and stack of each block
 * that is allocated or freed. It writes the events, memory samples and floors of one process.
 *
 * Such a file does not say which of several equal blocks is freed, so the newest one is assumed. */
#pragma once

#include "viewer/input/chunk-writer.h"

enum { MV_IMPORTED_SERIAL = 1 };

typedef struct MvHeapRecorder MvHeapRecorder;

MvHeapRecorder *mv_heap_recorder_new(MvChunkWriter *chunks);
void mv_heap_recorder_free(MvHeapRecorder *self);

/* A shape is a size and a stack. They are numbered from 0. Returns FALSE past a limit. */
gboolean mv_heap_recorder_add_shape(MvHeapRecorder *self, guint64 size, guint32 node);

/* Each returns FALSE if there is no such shape. */
gboolean mv_heap_recorder_allocate(MvHeapRecorder *self, guint64 shape);
gboolean mv_heap_recorder_release(MvHeapRecorder *self, guint64 shape, gboolean is_temporary);

/* Ignores a tick that is not later than the last. */
void mv_heap_recorder_advance(MvHeapRecorder *self, guint64 tick);
void mv_heap_recorder_set_rss(MvHeapRecorder *self, guint64 bytes);
guint64 mv_heap_recorder_tick(const MvHeapRecorder *self);

/* Writes the process's last state. */
void mv_heap_recorder_finish(MvHeapRecorder *self, gboolean has_exited);
