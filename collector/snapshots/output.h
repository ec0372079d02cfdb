/* The capture file. Problems are reported as notices. */
#pragma once

#include "collector/stream/stream.h"

#include <limits.h>

typedef struct {
    MtStream *stream;
    MtSink sink;
    char path[PATH_MAX]; /* Of the file itself, where the user named a link to it. */
    uint64_t half_bytes; /* Of the size limit, for each of two files. */
    bool is_regular;
    bool has_failed;
    bool has_seen_death;
    /* The totals alone fill a file, so it gets no events, and is written afresh now and then. */
    bool is_summary;
    uint64_t summary_ms;
} MtOutput;

/* `output` starts as zeros. */
void mt_output_init(MtOutput *output, MtStream *stream);

/* Locks the file, and only then sets aside what it holds. */
bool mt_output_open(MtOutput *output, const char *path, uint64_t limit_bytes);

/* Whether there is a file that can still be written, and whether there was one that cannot. */
bool mt_output_is_open(const MtOutput *output);
bool mt_output_has_failed(const MtOutput *output);

/* Writes what has been flushed. With `complete`, it marks the file so for the time being. */
void mt_output_write(MtOutput *output, bool complete);

bool mt_output_looks_complete(const MtOutput *output);
void mt_output_close(MtOutput *output);

/* Whether it has reached half of its limit, at which the next write starts a new file. */
bool mt_output_is_full(const MtOutput *output);
