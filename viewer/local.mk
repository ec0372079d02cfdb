VIEWER_CPPFLAGS = $(AM_CPPFLAGS) $(VIEWER_CFLAGS) -DLOCALEDIR='"$(localedir)"'

include viewer/symbols/local.mk
