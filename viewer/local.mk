VIEWER_CPPFLAGS = $(AM_CPPFLAGS) $(VIEWER_CFLAGS) -DLOCALEDIR='"$(localedir)"'

EXTRA_DIST += viewer/layers

# Everything but the command line and the window, which is what the tests link.
MVCORE_LIBS = libmvcore.a libmvsymbols.a libmtunwind.a libcommon.a $(VIEWER_LIBS)
noinst_LIBRARIES += libmvcore.a
libmvcore_a_CPPFLAGS = $(VIEWER_CPPFLAGS)
libmvcore_a_SOURCES =

include viewer/base/local.mk
include viewer/symbols/local.mk
include viewer/variables/local.mk
include viewer/capture/local.mk
include viewer/input/local.mk
include viewer/link/local.mk
include viewer/analysis/frames/local.mk
include viewer/analysis/growth/local.mk
include viewer/analysis/holders/local.mk
include viewer/analysis/query/local.mk
include viewer/analysis/profile/local.mk
include viewer/analysis/findings/local.mk
include viewer/analysis/timeline/local.mk
include viewer/analysis/describe/local.mk
if PICTURES
include viewer/draw/local.mk
endif
include viewer/report/local.mk
include viewer/export/local.mk
include viewer/serve/local.mk
include viewer/cli/local.mk
if GTK
include viewer/ui/local.mk
endif
