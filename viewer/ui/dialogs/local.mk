libmvui_a_SOURCES += \
	viewer/ui/dialogs/connect-dialog.c \
	viewer/ui/dialogs/deploy-dialog.c \
	viewer/ui/dialogs/dialogs.c \
	viewer/ui/dialogs/dialogs.h \
	viewer/ui/dialogs/places-editor.c \
	viewer/ui/dialogs/places-editor.h \
	viewer/ui/dialogs/symbols-dialog.c \
	viewer/ui/dialogs/symbols-dialog.h

UI_RESOURCES += \
	viewer/ui/dialogs/connect-dialog.ui \
	viewer/ui/dialogs/deploy-dialog.ui \
	viewer/ui/dialogs/places-editor.ui \
	viewer/ui/dialogs/preferences.ui \
	viewer/ui/dialogs/run-dialog.ui \
	viewer/ui/dialogs/shortcuts.ui \
	viewer/ui/dialogs/symbols-dialog.ui
