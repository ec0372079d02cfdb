/* Durations as people type them. */
#pragma once

#include <glib.h>

/* "2.5" (seconds), "90s", "2 hours", "1h30m", or as reports print times: "3:07", "2d 04:10:00".
 * Fails unless it is below `limit_ms`. */
gboolean mv_parse_duration(const char *text, guint64 limit_ms, guint64 *out_ms);
