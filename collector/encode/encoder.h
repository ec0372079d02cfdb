/* Gathers rows and records into chunks, compresses each once and queues it for its receivers.
 * There is one buffer, so one encoder is in use at a time. */
#pragma once

#include "collector/encode/sink.h"

typedef struct MtLightSites MtLightSites;

typedef struct {
    MtSink *sinks;                   /* Each live one in this list gets the chunks, ... */
    MtSink *only;                    /* ... unless this is set. */
    bool (*is_for)(const MtSink *);  /* If set, it picks among those live ones. */
    uint64_t light_bytes;            /* In a snapshot, sites that hold less are summed. */
    const MtLightSites *light_sites; /* Those sums, for the process that is being written. */
    /* A snapshot has only the nodes that it needs. If this is set, it gives their ids there. */
    uint32_t (*renumber)(const void *context, uint32_t node);
    const void *renumber_context;
    MtChunkKind kind;
    MtWriter writer;
} MtEncoder;

/* The most that one record, or one row with its chunk's or group's header, can take. */
enum { MT_MAX_RECORD_BYTES = 4096, MT_MAX_ROW_BYTES = 16 * MT_MAX_VARINT_BYTES };

MtEncoder mt_encoder_for_live(MtSink *sinks);
MtEncoder mt_encoder_for(MtSink *sink);

/* Returns a writer with room for `size` bytes of this kind. Its size is 0 at a chunk's start. */
MtWriter *mt_encoder_room(MtEncoder *encoder, MtChunkKind kind, size_t size);

/* Starts a record, which the caller ends. */
MtWriter *mt_encoder_record(MtEncoder *encoder, MtRecordType type);

/* Ends the chunk under way. */
void mt_encoder_flush(MtEncoder *encoder);

/* Sends a whole chunk, of at most MT_EVENTS_BYTES, after the one under way. */
void mt_encoder_send(MtEncoder *encoder, MtChunkKind kind, const uint8_t *payload, size_t size);
