libmvcore_a_SOURCES += \
	viewer/serve/poller.c \
	viewer/serve/poller.h \
	viewer/serve/prometheus.c \
	viewer/serve/prometheus.h \
	viewer/serve/reading.c \
	viewer/serve/reading.h \
	viewer/serve/server.c \
	viewer/serve/server.h
