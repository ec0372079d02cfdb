libmvcore_a_SOURCES += \
	viewer/analysis/holders/generations.c \
	viewer/analysis/holders/generations.h \
	viewer/analysis/holders/holders.c \
	viewer/analysis/holders/holders.h \
	viewer/analysis/holders/leaks.c \
	viewer/analysis/holders/leaks.h
