libmvcore_a_SOURCES += \
	viewer/analysis/holders/cycles.c \
	viewer/analysis/holders/generations.c \
	viewer/analysis/holders/generations.h \
	viewer/analysis/holders/holder-names.c \
	viewer/analysis/holders/holder-names.h \
	viewer/analysis/holders/holders.c \
	viewer/analysis/holders/holders.h \
	viewer/analysis/holders/leaks.c \
	viewer/analysis/holders/leaks.h \
	viewer/analysis/holders/paths.c \
	viewer/analysis/holders/paths.h \
	viewer/analysis/holders/referrers.c \
	viewer/analysis/holders/retained.c \
	viewer/analysis/holders/structures.c \
	viewer/analysis/holders/structures.h
