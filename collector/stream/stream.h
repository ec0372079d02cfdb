/* Sends the stream to the output file and the viewers. A viewer that falls behind stops getting
 * events and is caught up with totals instead, so it never slows a program. */
#pragma once

#include "collector/encode/sink.h"

/* `collector_id` tells this collector's streams from another's. */
void mt_stream_init(uint64_t collector_id);
uint64_t mt_stream_id(void);

/* Tells viewers what is in the state folder now. */
void mt_stream_announce_snapshots(void);

/* The sink stays the caller's. A file is live at once. */
void mt_stream_attach(MtSink *sink);
void mt_stream_detach(MtSink *sink);

/* Queues everything that has happened for the live sinks. */
void mt_stream_flush(void);

/* Between these two, totals may change without events. */
void mt_stream_interrupt(void);
void mt_stream_resume(void);

/* Whether mt_stream_flush() has anything to do. */
bool mt_stream_has_news(void);

/* Tells live viewers the time. */
void mt_stream_send_clock(void);

/* Writes what it can, goes on with catching up, and ends the stream if the sink wants that. */
void mt_stream_serve(MtSink *sink);

/* The oldest epoch that some sink has not got all of. */
uint32_t mt_stream_unsent_epoch(void);
