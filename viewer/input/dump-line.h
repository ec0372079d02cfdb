/* One data line of a dump, "@mt NUMBER BASE64 CHECK", whole or torn by other output. */
#pragma once

#include <glib.h>

#define MV_DUMP_LINE_MARK "@mt "

enum { MV_DUMP_LINE_BYTES = 42, MV_MAX_DUMP_BYTES = 64 << 20 };

typedef struct {
    guint number;
    guint count;
    guint8 bytes[MV_DUMP_LINE_BYTES];
} MvDumpLine;

/* `text` starts at the mark, and may go on after the line. Fails unless the check is right. */
gboolean mv_dump_line_parse(const char *text, MvDumpLine *out);

/* Tries each way to make a line from the start of `head` and the end of `tail`, whatever came
 * between. `dump_bytes` tells the last line's length, and is 0 if it is unknown. */
gboolean mv_dump_line_mend(const char *head, const char *tail, guint64 dump_bytes, MvDumpLine *out);

/* Eight lower-case digits. */
gboolean mv_dump_parse_crc(const char *text, guint32 *out);
