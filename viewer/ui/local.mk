UI_RESOURCES = \
	viewer/ui/capture-page.ui \
	viewer/ui/menus.ui \
	viewer/ui/processes-page.ui \
	viewer/ui/status-page.ui \
	viewer/ui/style.css \
	viewer/ui/window.ui

# The schema is built in, so nothing has to be installed or registered for the preferences.
viewer/ui/gschemas.compiled: viewer/ui/memview.gschema.xml
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		`$(PKG_CONFIG) --variable=glib_compile_schemas gio-2.0` --strict --targetdir=$(@D) \
		$(srcdir)/viewer/ui

viewer/ui/resources.c: viewer/ui/resources.xml viewer/ui/gschemas.compiled $(UI_RESOURCES)
	$(AM_V_GEN)$(GLIB_COMPILE_RESOURCES) --generate-source --target=$@ \
		--sourcedir=$(@D) --sourcedir=$(srcdir)/viewer/ui $(srcdir)/viewer/ui/resources.xml

EXTRA_DIST += viewer/ui/memview.gschema.xml viewer/ui/resources.xml $(UI_RESOURCES)
CLEANFILES += viewer/ui/gschemas.compiled viewer/ui/resources.c

# Nothing refers to the resources, so the linker would leave them in an archive.
nodist_memview_SOURCES = viewer/ui/resources.c
memview_LDADD += $(GTK_LIBS)
MVUI_LIB = libmvui.a

noinst_LIBRARIES += libmvui.a
libmvui_a_CPPFLAGS = $(VIEWER_CPPFLAGS) $(GTK_CFLAGS)
libmvui_a_SOURCES = \
	viewer/ui/application.c \
	viewer/ui/application.h \
	viewer/ui/capture-page.c \
	viewer/ui/capture-page.h \
	viewer/ui/device-actions.c \
	viewer/ui/processes-page.c \
	viewer/ui/processes-page.h \
	viewer/ui/status-page.c \
	viewer/ui/status-page.h \
	viewer/ui/view-actions.c \
	viewer/ui/view-actions.h \
	viewer/ui/window-actions.c \
	viewer/ui/window-header.c \
	viewer/ui/window-input.c \
	viewer/ui/window-opening.c \
	viewer/ui/window-private.h \
	viewer/ui/window.c \
	viewer/ui/window.h

include viewer/ui/model/local.mk
include viewer/ui/widgets/local.mk
include viewer/ui/dialogs/local.mk
include viewer/ui/pages/local.mk
