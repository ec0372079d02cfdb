/* Sends the stream to the output file and the viewers. A viewer that falls behind stops getting
 * events and is caught up with totals instead, so it never slows a program. */
#pragma once

#include "collector/encode/sink.h"
#include "collector/stream/sources.h"

/* It starts as zeros, but for the first two. */
typedef struct {
    MtSources sources;
    uint64_t id; /* Tells this collector's streams from another's. */
    MtSink *sinks;
    uint32_t modules_sent;
    uint32_t nodes_sent;
    uint64_t flushed_tick;
} MtStream;

/* Opens the sink's segment; mt_stream_serve() sends the rest. The sink stays the caller's. `run` is
 * the number that this collector's snapshots have, or 0. */
void mt_stream_attach(MtStream *stream, MtSink *sink, uint32_t run);
void mt_stream_detach(MtStream *stream, MtSink *sink);

/* Queues everything that has happened for the live sinks. */
void mt_stream_flush(MtStream *stream);

/* Call after reading the rings. It flushes if the events cannot wait, and after a gap in them it
 * brings files up to date. */
void mt_stream_relieve(MtStream *stream);

/* Whether mt_stream_flush() has anything to do. */
bool mt_stream_has_news(const MtStream *stream);

/* Tells live viewers the time. */
void mt_stream_send_clock(MtStream *stream);

/* Writes what it can, goes on with catching up, and ends the stream if the sink wants that. */
void mt_stream_serve(MtStream *stream, MtSink *sink);

/* The oldest epoch that some sink has not got all of. */
uint32_t mt_stream_unsent_epoch(const MtStream *stream);
