libmvui_a_SOURCES += \
	viewer/ui/widgets/cell.c \
	viewer/ui/widgets/cell.h \
	viewer/ui/widgets/cost-cells.c \
	viewer/ui/widgets/cost-cells.h \
	viewer/ui/widgets/editor.c \
	viewer/ui/widgets/editor.h \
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
	viewer/ui/widgets/shown-view.c \
	viewer/ui/widgets/shown-view.h \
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
	viewer/ui/widgets/timeline-area.h

UI_RESOURCES += \
	viewer/ui/widgets/function-menu.ui \
	viewer/ui/widgets/link-row.ui \
	viewer/ui/widgets/problem-bar.ui \
	viewer/ui/widgets/process-chooser.ui \
	viewer/ui/widgets/query-bar.ui \
	viewer/ui/widgets/side-pane.ui \
	viewer/ui/widgets/snapshot-list.ui \
	viewer/ui/widgets/source-view.ui \
	viewer/ui/widgets/tile.ui
