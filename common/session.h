/* How a shim finds its collector, and what they say to each other before the ring takes over. */
#pragma once

#include "common/maps.h"
#include "common/writer.h"

#include <stdalign.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The descriptor on which a shim hands its bound socket to the collector that it starts. */
enum { MT_SESSION_FD = 3 };

/* The value of MEMTRACE_SESSION. */
typedef struct {
    uint64_t settings; /* It applies only while mt_session_settings() still gives this. */
    uint64_t uid;      /* The collector's. */
    uint64_t name;     /* 0: there is no collector to be had, and the user has been told. */
    uint64_t token;    /* Admits descendants that have become another user. */
    uint64_t only_pid; /* Under MEMTRACE_CHILDREN=0, the process that is traced; otherwise 0. */
} MtSession;

enum { MT_SESSION_TEXT_BYTES = 5 * 17 };

bool mt_session_parse(const char *text, MtSession *out);
void mt_session_format(MtWriter *text, const MtSession *session);

/* From MEMTRACE_OUTPUT and MEMTRACE_LISTEN as they stand. Either may be NULL. */
uint64_t mt_session_settings(const char *output, const char *listen);

typedef struct {
    bool off;
    uint16_t port;
    char host[48]; /* Empty for every address. */
} MtListen;

/* Parses `[ADDR][:PORT]`, a port alone, or `off`. NULL or an empty text gives the default, which
 * is off if there is an output file. */
bool mt_listen_parse(const char *text, bool has_output, MtListen *out);

/* The name that every process with this absolute output path (or "") and address arrives at. */
uint64_t mt_session_name(const char *output, const MtListen *listen);

/* Fills in the abstract socket `memtrace/UID/KIND/NUMBER` and returns its length. */
socklen_t mt_session_address(uint64_t uid, const char *kind, uint64_t number,
                             struct sockaddr_un *out);

#define MT_SOCKET_SESSION "session"
#define MT_SOCKET_PORT "port"

enum { MT_GREETING_MAGIC = 0x6d747263, MT_GREETING_TEXT_BYTES = 512 };

/* The answer for a dump or a viewer is a stream socket, passed as a descriptor. */
typedef enum {
    MT_ASK_TO_JOIN = 1,
    MT_ASK_FOR_STATUS,
    MT_ASK_FOR_SCAN,
    MT_ASK_FOR_MARK,
    MT_ASK_FOR_DUMP,
    MT_ASK_TO_VIEW,
    MT_ASK_BEFORE_STOP, /* The label is a pid. */
    MT_ASK_TO_ATTACH,   /* These two come as an MtAttachQuestion. */
    MT_ASK_TO_DETACH,
} MtAsk;

enum {
    MT_JOIN_MALLOC_IS_NOT_OURS = 1 << 0,
    MT_JOIN_NO_SYSCALLS = 1 << 1, /* It cannot ring the doorbell. */
    MT_JOIN_ALLOWS_PREVIEWS = 1 << 2,
    MT_JOIN_NO_SCANS = 1 << 3,    /* But for those that a user asks for. */
    MT_JOIN_LATE = 1 << 4,        /* It has been running, under a collector that is gone. */
    MT_JOIN_NEVER_WAITS = 1 << 5, /* It drops what finds no room in the ring. */
    MT_JOIN_ATTACHED = 1 << 6, /* It, or the process that forked it, had been running untraced. */
};

enum { MT_MAX_SAMPLE_BYTES = 1 << 28 };

/* The one packet that a command such as `memtraced status` sends. It starts as a greeting does. */
typedef struct {
    uint32_t magic;
    uint32_t layout;
    uint32_t ask;
    alignas(8) uint64_t collector; /* The name of the one that is meant, or 0 for any. */
    char label[64];                /* Of a mark. */
} MtQuestion;

/* The one packet that a shim sends to join. */
typedef struct {
    uint32_t magic;
    uint32_t layout;
    uint32_t ask; /* MT_ASK_TO_JOIN */
    uint32_t flags;
    alignas(8) uint64_t token;
    uint64_t landmarks;      /* The address of its MtLandmarks. */
    uint32_t scan_period_ms; /* 0: no timer. */
    uint32_t pause_limit_ms; /* 0: the default. */
    uint32_t pointer_bytes;
    uint32_t page_bytes;
    uint32_t parent_pid;
    uint32_t forked_from; /* The parent's serial, or 0 after an exec. */
    uint32_t fork_id;     /* 0 if the parent did not see the fork. */
    uint32_t command_bytes;
    uint32_t sample_bytes; /* The mean gap between samples; 0: every block is sent. */
    uint32_t cpu_hz;       /* MEMTRACE_CPU */
    char events[512];      /* MEMTRACE_EVENTS */
    char arch[16];
    char name[64];
    char executable[MT_PATH_BYTES];
    char command[1024];
    char complaint[MT_GREETING_TEXT_BYTES / 2]; /* About its settings. */
} MtGreeting;

enum { MT_WELCOME_WAIT_AT_EXIT = 1 << 0, MT_WELCOME_LISTENING = 1 << 1 };

/* One packet back. With a serial come two descriptors: the ring, then the doorbell. A collector
 * that closes without a word is making way for a new one. */
typedef struct {
    uint32_t magic;
    uint32_t layout;
    char message[MT_GREETING_TEXT_BYTES]; /* Lines for the user. Every layout starts like this. */
    uint32_t serial;                      /* 0: refused. */
    uint32_t flags;
    alignas(8) uint64_t token;
    uint32_t collector_pid;
    uint32_t own_pid; /* As the collector sees it, which differs across pid namespaces. */
} MtWelcome;
