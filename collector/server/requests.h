/* Splits what a viewer sends into requests. It is held in a fixed buffer, and refused at the first
 * wrong byte. Does no I/O. */
#pragma once

#include "common/chunk.h"
#include "common/record.h"

typedef struct {
    uint8_t buffer[MT_STREAM_HEADER_BYTES + MT_MAX_CHUNK_HEADER_BYTES + MT_MAX_REQUEST_BYTES];
    size_t size;
    size_t parsed;
    MtCursor records; /* The rest of the latest chunk. */
    bool has_header;
} MtRequests;

/* Where to put new bytes, after mt_requests_next() has returned -EAGAIN. There is always room. */
uint8_t *mt_requests_space(MtRequests *requests, size_t *room);
void mt_requests_received(MtRequests *requests, size_t size);

/* Returns 0, -EAGAIN if more bytes are needed, or another negative errno for bad input. The record
 * borrows from the buffer until the next call. */
int mt_requests_next(MtRequests *requests, MtRecord *out);
