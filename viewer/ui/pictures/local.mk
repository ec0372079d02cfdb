# Pictures need the window's drawing code, but not GTK.
include viewer/ui/draw/local.mk
libmvcore_a_SOURCES += $(DRAW_SOURCES) \
	viewer/ui/pictures/figures.c \
	viewer/ui/pictures/html.c \
	viewer/ui/pictures/picture.c \
	viewer/ui/pictures/picture.h
