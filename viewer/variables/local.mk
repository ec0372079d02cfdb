libmvsymbols_a_SOURCES += \
	viewer/variables/variables.c \
	viewer/variables/variables.h
