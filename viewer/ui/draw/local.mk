DRAW_SOURCES = \
	viewer/ui/draw/canvas.c \
	viewer/ui/draw/canvas.h \
	viewer/ui/draw/flame-layout.c \
	viewer/ui/draw/flame-layout.h \
	viewer/ui/draw/flame.c \
	viewer/ui/draw/flame.h \
	viewer/ui/draw/histogram.c \
	viewer/ui/draw/histogram.h \
	viewer/ui/draw/plot-curves.c \
	viewer/ui/draw/plot-frame.c \
	viewer/ui/draw/plot-frame.h \
	viewer/ui/draw/plot-overlay.c \
	viewer/ui/draw/plot.h \
	viewer/ui/draw/residency.c \
	viewer/ui/draw/residency.h
