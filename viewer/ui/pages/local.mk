libmvui_a_SOURCES += \
	viewer/ui/pages/causes-page.c \
	viewer/ui/pages/flame-page.c \
	viewer/ui/pages/functions-page.c \
	viewer/ui/pages/heap-page.c \
	viewer/ui/pages/holders-page.c \
	viewer/ui/pages/leaks-page.c \
	viewer/ui/pages/overview-page.c \
	viewer/ui/pages/pages.h \
	viewer/ui/pages/tree-page.c

UI_RESOURCES += \
	viewer/ui/pages/causes-page.ui \
	viewer/ui/pages/flame-page.ui \
	viewer/ui/pages/functions-page.ui \
	viewer/ui/pages/heap-page.ui \
	viewer/ui/pages/holders-page.ui \
	viewer/ui/pages/leaks-page.ui \
	viewer/ui/pages/overview-page.ui \
	viewer/ui/pages/tree-page.ui
