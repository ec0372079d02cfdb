#include "viewer/cli/size.h"

#include "common/text.h"

gboolean mv_parse_size(const char *text, guint64 *bytes)
{
    return mt_text_parse_size(text, bytes);
}

gboolean mv_parse_rate(const char *text, guint64 *bytes_per_hour)
{
    return mt_text_parse_rate(text, bytes_per_hour);
}

gboolean mv_parse_count_rate(const char *text, guint64 *per_hour)
{
    const char *period = text + strspn(text, G_CSET_DIGITS "+., \t");
    return (!*period || *period == '/' || g_ascii_strncasecmp(period, "per", 3) == 0) &&
           mt_text_parse_rate(text, per_hour);
}
