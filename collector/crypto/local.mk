libcollector_a_SOURCES += \
	collector/crypto/chacha-poly.c \
	collector/crypto/primitives.c \
	collector/crypto/primitives.h \
	collector/crypto/sha256.c \
	collector/crypto/words.h \
	collector/crypto/x25519.c
