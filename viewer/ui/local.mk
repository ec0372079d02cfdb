UI_RESOURCES = \
	viewer/ui/call-tree.ui \
	viewer/ui/capture-page.ui \
	viewer/ui/connect-dialog.ui \
	viewer/ui/problem-bar.ui \
	viewer/ui/status-page.ui \
	viewer/ui/style.css \
	viewer/ui/window.ui

viewer/ui/resources.c: viewer/ui/resources.xml $(UI_RESOURCES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(GLIB_COMPILE_RESOURCES) --generate-source --target=$@ \
		--sourcedir=$(srcdir)/viewer/ui $(srcdir)/viewer/ui/resources.xml

EXTRA_DIST += viewer/ui/resources.xml $(UI_RESOURCES)
CLEANFILES += viewer/ui/resources.c

# Nothing refers to the resources, so the linker would leave them in an archive.
nodist_memview_SOURCES = viewer/ui/resources.c
memview_LDADD += $(GTK_LIBS)
MVUI_LIB = libmvui.a

noinst_LIBRARIES += libmvui.a
libmvui_a_CPPFLAGS = $(VIEWER_CPPFLAGS) $(GTK_CFLAGS)
libmvui_a_SOURCES = \
	viewer/ui/application.c \
	viewer/ui/application.h \
	viewer/ui/call-tree.c \
	viewer/ui/call-tree.h \
	viewer/ui/capture-page.c \
	viewer/ui/capture-page.h \
	viewer/ui/dialogs.c \
	viewer/ui/dialogs.h \
	viewer/ui/feed.c \
	viewer/ui/feed.h \
	viewer/ui/plot.c \
	viewer/ui/plot.h \
	viewer/ui/problem-bar.c \
	viewer/ui/problem-bar.h \
	viewer/ui/session.c \
	viewer/ui/session.h \
	viewer/ui/status-page.c \
	viewer/ui/status-page.h \
	viewer/ui/timeline-area.c \
	viewer/ui/timeline-area.h \
	viewer/ui/tree-cells.c \
	viewer/ui/tree-cells.h \
	viewer/ui/tree-model.c \
	viewer/ui/tree-model.h \
	viewer/ui/view.c \
	viewer/ui/view.h \
	viewer/ui/window-actions.c \
	viewer/ui/window-private.h \
	viewer/ui/window.c \
	viewer/ui/window.h
