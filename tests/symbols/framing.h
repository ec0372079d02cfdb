/* Gives a fuzzer's bytes valid framing, so that its mutations get past the checksums. */
#pragma once

#include "common/chunk.h"

#include <glib.h>

void append_header(GByteArray *stream);
void append_chunk(GByteArray *stream, guint kind, MtCursor payload);

/* `input` is a series of (kind, size, payload) bytes. */
void append_chunks(GByteArray *stream, MtCursor input);
