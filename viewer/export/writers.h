/* Writers of other tools' formats, for the table in viewer/export/formats.c. */
#pragma once

#include "viewer/report/report.h"

gboolean mv_write_pprof(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_callgrind(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_speedscope(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_massif(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_chrome_trace(const MvExport *what, FILE *out, GError **error);

/* These need Cairo, and are in viewer/ui/pictures. */
gboolean mv_write_flame_svg(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_flame_png(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_timeline_svg(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_timeline_png(const MvExport *what, FILE *out, GError **error);
gboolean mv_write_html(const MvExport *what, FILE *out, GError **error);
