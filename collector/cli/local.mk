libcollector_a_SOURCES += \
	collector/cli/arguments.c \
	collector/cli/arguments.h \
	collector/cli/ask.c \
	collector/cli/ask.h \
	collector/cli/attach.c \
	collector/cli/attach.h \
	collector/cli/command.c \
	collector/cli/command.h \
	collector/cli/dump.c \
	collector/cli/dump.h \
	collector/cli/inspect-summary.c \
	collector/cli/inspect-summary.h \
	collector/cli/inspect.c \
	collector/cli/inspect.h \
	collector/cli/loop.c \
	collector/cli/loop.h \
	collector/cli/main.c \
	collector/cli/refusal.c \
	collector/cli/refusal.h \
	collector/cli/relay.c \
	collector/cli/relay.h \
	collector/cli/selftest.c \
	collector/cli/selftest.h \
	collector/cli/variables.c \
	collector/cli/variables.h
