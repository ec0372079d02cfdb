libmvcore_a_SOURCES += \
	viewer/draw/bands.c \
	viewer/draw/bands.h \
	viewer/draw/canvas.c \
	viewer/draw/canvas.h \
	viewer/draw/flame-layout.c \
	viewer/draw/flame-layout.h \
	viewer/draw/flame.c \
	viewer/draw/flame.h \
	viewer/draw/histogram.c \
	viewer/draw/histogram.h \
	viewer/draw/plot-curves.c \
	viewer/draw/plot-frame.c \
	viewer/draw/plot-frame.h \
	viewer/draw/plot-overlay.c \
	viewer/draw/plot.h \
	viewer/draw/residency.c \
	viewer/draw/residency.h
