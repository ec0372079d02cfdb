#include "collector/encode/encoder.h"

#include "collector/model/events.h"
#include "common/record.h"

#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

static uint8_t plain[64 << 10];

#ifdef HAVE_ZSTD
/* Higher levels cost much more time for a few percent. Short matches between events are mostly
 * chance: looking for them takes time and gains nothing. */
enum { LEVEL = 1, MIN_MATCH_BYTES = 7, HASH_BITS = 13, WORTH_TRYING_BYTES = 128 };

static ZSTD_CCtx *create_context(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (context) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
        ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, MIN_MATCH_BYTES);
        ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, HASH_BITS);
    }
    return context;
}

static void compress(MtChunk *chunk)
{
    static uint8_t packed[MT_EVENTS_BYTES];
    static ZSTD_CCtx *context;
    if (chunk->plain_bytes < WORTH_TRYING_BYTES || (!context && !(context = create_context())))
        return;
    size_t size =
        ZSTD_compress2(context, packed, chunk->plain_bytes - 1, chunk->payload, chunk->plain_bytes);
    if (!ZSTD_isError(size))
        *chunk = (MtChunk){ chunk->kind, MT_CODEC_ZSTD, chunk->plain_bytes, packed, size };
}
#else
static void compress(MtChunk *chunk)
{
    (void)chunk;
}
#endif

static void deliver(const MtEncoder *encoder, MtChunkKind kind, const uint8_t *payload, size_t size)
{
    if (!size)
        return;
    MtChunk chunk = { kind, MT_CODEC_NONE, size, payload, size };
    /* A collector must be able to read when a capture began, even if it was built without zstd. */
    if (kind != MT_CHUNK_RECORDS || *payload != MT_RECORD_SEGMENT)
        compress(&chunk);
    if (encoder->only) {
        encoder->only->rewind_count = 0; /* This would not be sent again. */
        mt_sink_add(encoder->only, &chunk);
    }
    for (MtSink *sink = encoder->sinks; sink; sink = sink->next) {
        if (sink->is_live && (!encoder->is_for || encoder->is_for(sink)))
            mt_sink_add(sink, &chunk);
    }
}

MtEncoder mt_encoder_for_live(MtSink *sinks)
{
    return (MtEncoder){ .sinks = sinks, .writer = mt_writer(plain, sizeof plain) };
}

MtEncoder mt_encoder_for(MtSink *sink)
{
    return (MtEncoder){ .only = sink, .writer = mt_writer(plain, sizeof plain) };
}

void mt_encoder_flush(MtEncoder *encoder)
{
    deliver(encoder, encoder->kind, plain, encoder->writer.size);
    encoder->writer.size = 0;
}

MtWriter *mt_encoder_room(MtEncoder *encoder, MtChunkKind kind, size_t size)
{
    if (kind != encoder->kind || size > mt_writer_room(&encoder->writer))
        mt_encoder_flush(encoder);
    encoder->kind = kind;
    return &encoder->writer;
}

MtWriter *mt_encoder_record(MtEncoder *encoder, MtRecordType type)
{
    MtWriter *writer = mt_encoder_room(encoder, MT_CHUNK_RECORDS, MT_MAX_RECORD_BYTES);
    mt_record_begin(writer, type);
    return writer;
}

void mt_encoder_send(MtEncoder *encoder, MtChunkKind kind, const uint8_t *payload, size_t size)
{
    mt_encoder_flush(encoder);
    deliver(encoder, kind, payload, size);
}
