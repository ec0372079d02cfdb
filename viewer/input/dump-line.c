#include "viewer/input/dump-line.h"

#include "common/crc32.h"

enum { CRC_DIGITS = 8, MAX_NUMBER_DIGITS = 7, MAX_BASE64_BYTES = MV_DUMP_LINE_BYTES / 3 * 4 };

gboolean mv_dump_parse_crc(const char *text, guint32 *out)
{
    *out = 0;
    for (int i = 0; i < CRC_DIGITS; i++) {
        if (!g_ascii_isxdigit(text[i]) || g_ascii_isupper(text[i]))
            return FALSE;
        *out = *out << 4 | g_ascii_xdigit_value(text[i]);
    }
    return TRUE;
}

/* Returns where the data starts, or NULL. */
static const char *parse_number(const char *text, guint *number)
{
    if (!g_str_has_prefix(text, MV_DUMP_LINE_MARK))
        return NULL;
    const char *digits = text + strlen(MV_DUMP_LINE_MARK);
    gsize count = strspn(digits, G_CSET_DIGITS);
    if (count == 0 || count > MAX_NUMBER_DIGITS || digits[count] != ' ')
        return NULL;
    *number = g_ascii_strtoull(digits, NULL, 10);
    return *number <= MV_MAX_DUMP_BYTES / MV_DUMP_LINE_BYTES ? digits + count + 1 : NULL;
}

gboolean mv_dump_line_parse(const char *text, MvDumpLine *out)
{
    const char *data = parse_number(text, &out->number);
    const char *end = data ? strchr(data, ' ') : NULL;
    const char *checked = text + strlen(MV_DUMP_LINE_MARK);
    guint32 check;
    if (!end || end - data > MAX_BASE64_BYTES || !mv_dump_parse_crc(end + 1, &check) ||
        check != mt_crc32(0, checked, end - checked))
        return FALSE;
    int state = 0;
    guint saved = 0;
    out->count = g_base64_decode_step(data, end - data, out->bytes, &state, &saved);
    return out->count > 0;
}

gboolean mv_dump_line_mend(const char *head, const char *tail, guint64 dump_bytes, MvDumpLine *out)
{
    char text[sizeof MV_DUMP_LINE_MARK + MAX_NUMBER_DIGITS + MAX_BASE64_BYTES + CRC_DIGITS + 2];
    guint number;
    const char *data = parse_number(head, &number);
    guint64 offset = data ? (guint64)number * MV_DUMP_LINE_BYTES : 0;
    if (!data || (dump_bytes && offset >= dump_bytes))
        return FALSE;
    gsize count = dump_bytes ? MIN(dump_bytes - offset, MV_DUMP_LINE_BYTES) : MV_DUMP_LINE_BYTES;
    gsize length = (data - head) + (count + 2) / 3 * 4 + 1 + CRC_DIGITS;
    gsize head_length = MIN(strlen(head), length), tail_length = strlen(tail);
    text[length] = '\0';
    for (gsize split = MAX((gsize)(data - head), length - MIN(tail_length, length));
         split <= head_length; split++) {
        memcpy(text, head, split);
        memcpy(text + split, tail + tail_length - (length - split), length - split);
        if (mv_dump_line_parse(text, out))
            return TRUE;
    }
    return FALSE;
}
