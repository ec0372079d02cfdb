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
