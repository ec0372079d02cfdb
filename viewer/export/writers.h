/* The writers in the table of formats.c. None checks `out` for errors: the caller does that once,
 * when it closes the file. */
#pragma once

#include "viewer/report/report.h"

/* One "root;…;leaf VALUE" line for each distinct stack, with a baseline's value before its own. */
gboolean mv_write_folded(const MvWriteOptions *what, FILE *out, GError **error);

/* The timeline over the result's range. */
gboolean mv_write_csv(const MvWriteOptions *what, FILE *out, GError **error);

gboolean mv_write_pprof(const MvWriteOptions *what, FILE *out, GError **error);
gboolean mv_write_callgrind(const MvWriteOptions *what, FILE *out, GError **error);
gboolean mv_write_speedscope(const MvWriteOptions *what, FILE *out, GError **error);
gboolean mv_write_massif(const MvWriteOptions *what, FILE *out, GError **error);
gboolean mv_write_chrome_trace(const MvWriteOptions *what, FILE *out, GError **error);

/* These need Cairo. */
gboolean mv_write_flame_svg(const MvWriteOptions *what, FILE *out, GError **error);
gboolean mv_write_flame_png(const MvWriteOptions *what, FILE *out, GError **error);
gboolean mv_write_timeline_svg(const MvWriteOptions *what, FILE *out, GError **error);
gboolean mv_write_timeline_png(const MvWriteOptions *what, FILE *out, GError **error);
gboolean mv_write_html(const MvWriteOptions *what, FILE *out, GError **error);
