UI_RESOURCES = \
	viewer/ui/capture-page.ui \
	viewer/ui/dialogs/connect-dialog.ui \
	viewer/ui/dialogs/places-editor.ui \
	viewer/ui/dialogs/preferences.ui \
	viewer/ui/dialogs/run-dialog.ui \
	viewer/ui/dialogs/shortcuts.ui \
	viewer/ui/dialogs/symbols-dialog.ui \
	viewer/ui/menus.ui \
	viewer/ui/pages/flame-page.ui \
	viewer/ui/pages/functions-page.ui \
	viewer/ui/pages/heap-page.ui \
	viewer/ui/pages/leaks-page.ui \
	viewer/ui/pages/overview-page.ui \
	viewer/ui/pages/tree-page.ui \
	viewer/ui/status-page.ui \
	viewer/ui/style.css \
	viewer/ui/widgets/function-menu.ui \
	viewer/ui/widgets/link-row.ui \
	viewer/ui/widgets/problem-bar.ui \
	viewer/ui/widgets/process-chooser.ui \
	viewer/ui/widgets/query-bar.ui \
	viewer/ui/widgets/side-pane.ui \
	viewer/ui/widgets/snapshot-list.ui \
	viewer/ui/widgets/source-view.ui \
	viewer/ui/widgets/tile.ui \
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
libmvui_a_SOURCES = $(UI_SOURCES)
UI_SOURCES = \
	viewer/ui/application.c \
	viewer/ui/application.h \
	viewer/ui/capture-page.c \
	viewer/ui/capture-page.h \
	viewer/ui/device-actions.c \
	viewer/ui/dialogs/connect-dialog.c \
	viewer/ui/dialogs/dialogs.c \
	viewer/ui/dialogs/dialogs.h \
	viewer/ui/dialogs/places-editor.c \
	viewer/ui/dialogs/places-editor.h \
	viewer/ui/dialogs/symbols-dialog.c \
	viewer/ui/dialogs/symbols-dialog.h \
	viewer/ui/model/family.c \
	viewer/ui/model/family.h \
	viewer/ui/model/feed.c \
	viewer/ui/model/feed.h \
	viewer/ui/model/filters.c \
	viewer/ui/model/filters.h \
	viewer/ui/model/insights.c \
	viewer/ui/model/insights.h \
	viewer/ui/model/job.c \
	viewer/ui/model/job.h \
	viewer/ui/model/listing.c \
	viewer/ui/model/listing.h \
	viewer/ui/model/local-run.c \
	viewer/ui/model/local-run.h \
	viewer/ui/model/outline.c \
	viewer/ui/model/outline.h \
	viewer/ui/model/output.c \
	viewer/ui/model/output.h \
	viewer/ui/model/ranking.c \
	viewer/ui/model/ranking.h \
	viewer/ui/model/remote.c \
	viewer/ui/model/remote.h \
	viewer/ui/model/request.c \
	viewer/ui/model/request.h \
	viewer/ui/model/selection.c \
	viewer/ui/model/selection.h \
	viewer/ui/model/session.c \
	viewer/ui/model/session.h \
	viewer/ui/model/settings.c \
	viewer/ui/model/settings.h \
	viewer/ui/model/suspects.c \
	viewer/ui/model/suspects.h \
	viewer/ui/model/view-facts.c \
	viewer/ui/model/view.c \
	viewer/ui/model/view.h \
	viewer/ui/model/worker.c \
	viewer/ui/model/worker.h \
	viewer/ui/model/zoom.c \
	viewer/ui/model/zoom.h \
	viewer/ui/pages/cost-cells.c \
	viewer/ui/pages/cost-cells.h \
	viewer/ui/pages/flame-page.c \
	viewer/ui/pages/functions-page.c \
	viewer/ui/pages/heap-page.c \
	viewer/ui/pages/leaks-page.c \
	viewer/ui/pages/overview-page.c \
	viewer/ui/pages/pages.c \
	viewer/ui/pages/pages.h \
	viewer/ui/pages/tree-page.c \
	viewer/ui/status-page.c \
	viewer/ui/status-page.h \
	viewer/ui/view-actions.c \
	viewer/ui/view-actions.h \
	viewer/ui/widgets/cell.c \
	viewer/ui/widgets/cell.h \
	viewer/ui/widgets/flame-area.c \
	viewer/ui/widgets/flame-area.h \
	viewer/ui/widgets/helpers.c \
	viewer/ui/widgets/helpers.h \
	viewer/ui/widgets/histogram-area.c \
	viewer/ui/widgets/histogram-area.h \
	viewer/ui/widgets/link-row.c \
	viewer/ui/widgets/link-row.h \
	viewer/ui/widgets/problem-bar.c \
	viewer/ui/widgets/problem-bar.h \
	viewer/ui/widgets/process-chooser.c \
	viewer/ui/widgets/process-chooser.h \
	viewer/ui/widgets/query-bar.c \
	viewer/ui/widgets/query-bar.h \
	viewer/ui/widgets/row-numbers.c \
	viewer/ui/widgets/row-numbers.h \
	viewer/ui/widgets/side-pane.c \
	viewer/ui/widgets/side-pane.h \
	viewer/ui/widgets/snapshot-list.c \
	viewer/ui/widgets/snapshot-list.h \
	viewer/ui/widgets/source-view.c \
	viewer/ui/widgets/source-view.h \
	viewer/ui/widgets/table.c \
	viewer/ui/widgets/table.h \
	viewer/ui/widgets/tile.c \
	viewer/ui/widgets/tile.h \
	viewer/ui/widgets/timeline-area.c \
	viewer/ui/widgets/timeline-area.h \
	viewer/ui/window-actions.c \
	viewer/ui/window-header.c \
	viewer/ui/window-input.c \
	viewer/ui/window-opening.c \
	viewer/ui/window-private.h \
	viewer/ui/window.c \
	viewer/ui/window.h
