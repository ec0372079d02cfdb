/* Splits a terminal's log into lines of plain text: no escape sequences, control characters or
 * trailing blanks. Dropping NUL also turns the ASCII in UTF-16 into plain ASCII. */
#pragma once

#include <glib.h>

enum { MV_MAX_LOG_LINE_BYTES = 4096 }; /* A longer line loses its start. */

/* `number` counts from 1, as an editor does. Empty lines are left out. */
typedef void (*MvLogLineFunc)(const char *line, guint64 number, gpointer data);

/* Set the first two, and zero the rest. */
typedef struct {
    MvLogLineFunc take;
    gpointer data;
    guint64 line_feeds, returns;
    int escape;
    gsize length;
    char text[MV_MAX_LOG_LINE_BYTES + 1];
} MvLogLines;

void mv_log_lines_feed(MvLogLines *self, const guint8 *bytes, gsize count);
void mv_log_lines_end(MvLogLines *self);
