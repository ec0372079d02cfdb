/* The writers in the table of formats.c. None checks `out` for errors: the caller does that once,
 * when it closes the file. */
#pragma once

#include "viewer/report/report.h"

/* One "root;…;leaf VALUE" line for each distinct stack, with a baseline's value before its own. */
gboolean mv_write_folded(const MvExport *what, FILE *out, GError **error);

/* The timeline over the result's range. */
gboolean mv_write_csv(const MvExport *what, FILE *out, GError **error);

gboolean mv_write_pprof(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_callgrind(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_speedscope(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_massif(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_chrome_trace(const MvExport *what, FILE *out, GError **error);

/* These need Cairo. */
gboolean mv_write_flame_svg(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_flame_png(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_timeline_svg(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_timeline_png(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_html(const MvExport *what, FILE *out, GError **error);
