#include "viewer/cli/duration.h"

#include "common/text.h"

gboolean mv_parse_duration(const char *text, guint64 limit_ms, guint64 *out_ms)
{
    return mt_text_parse_duration(text, out_ms) && *out_ms < limit_ms;
}
