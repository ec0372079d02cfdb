shim_sources += \
	preload/session/exit-scan.c \
	preload/session/exit-scan.h \
	preload/session/handshake.c \
	preload/session/handshake.h \
	preload/session/join.c \
	preload/session/join.h \
	preload/session/lifecycle.c \
	preload/session/lifecycle.h \
	preload/session/sampling.c \
	preload/session/sampling.h \
	preload/session/spawn.c \
	preload/session/spawn.h
