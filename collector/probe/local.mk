libcollector_a_SOURCES += \
	collector/probe/function.c \
	collector/probe/function.h \
	collector/probe/instructions.c \
	collector/probe/instructions.h \
	collector/probe/symbols.c \
	collector/probe/symbols.h \
	collector/probe/verdict.c \
	collector/probe/verdict.h
