/* Numbers and untrusted names as people read them. Free each result. */
#pragma once

#include <glib.h>

char *mv_format_bytes(guint64 bytes);
char *mv_format_count(guint64 count);
const char *mv_thousands_separator(void);
/* "3.2 MiB in 1,024 blocks" */
char *mv_format_blocks(guint64 bytes, guint64 blocks);

/* Never rounds to 0% or 100% unless that is exact. */
char *mv_format_share(double share);

/* "1.25 s", "3:07" or "2d 04:10:00". `step_ticks` is the smallest difference that must show. */
char *mv_format_time(guint64 tick, guint64 step_ticks);

/* A long C++ name with "…" for its template arguments, which otherwise hide the function. */
char *mv_shorten_function(const char *name);

/* Rounded, for an estimate: "40 seconds", "9 days". */
char *mv_format_duration(guint64 ticks);

/* Valid UTF-8 on one line, with characters that steer a terminal or reorder text spelled out. */
char *mv_make_printable(const char *text);

/* Any bytes as ASCII, to go between double quotes. */
char *mv_escape_bytes(const guint8 *bytes, gsize size);
