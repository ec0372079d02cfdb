libcollector_a_SOURCES += \
	collector/server/attaching.c \
	collector/server/attaching.h \
	collector/server/collector.c \
	collector/server/collector.h \
	collector/server/control.c \
	collector/server/control.h \
	collector/server/file-transfer.c \
	collector/server/file-transfer.h \
	collector/server/join-socket.c \
	collector/server/join-socket.h \
	collector/server/key.c \
	collector/server/key.h \
	collector/server/options.h \
	collector/server/peer.c \
	collector/server/peer.h \
	collector/server/process-requests.c \
	collector/server/process-requests.h \
	collector/server/requests.c \
	collector/server/requests.h \
	collector/server/viewers.c \
	collector/server/viewers.h
