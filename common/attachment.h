/* What a collector and a shim share when the collector has put that shim into a running process.
 *
 * The collector runs none of the shim's code. It writes these fields while every thread is stopped,
 * and the shim takes up the offer in the next hook that the program calls. Both are of one ABI. */
#pragma once

#include "common/ring.h"
#include "common/settings.h"

#define MT_SHIM_PARTS_SYMBOL "memtrace_shim_parts"

/* The last number counts the changes to this file and to MtSettings. */
enum { MT_ATTACHMENT_LAYOUT = MT_LAYOUT_VERSION << 8 | 1 };

/* Such a shim has no thread-local storage. The collector gives this as the distance from the thread
 * pointer to its variables, so that their address is odd and tells the threads apart. */
enum { MT_NO_TLS_OFFSET = 1 };

typedef enum {
    MT_ATTACHMENT_NONE, /* The loader has loaded the shim. */
    MT_ATTACHMENT_OFFERED,
    MT_ATTACHMENT_ACCEPTING,
    MT_ATTACHMENT_ACCEPTED,
    MT_ATTACHMENT_DETACHED,
} MtAttachmentState;

/* A function that calls are led away from. */
typedef struct {
    uintptr_t real;
    uintptr_t hook;
    uintptr_t definition; /* The word from which the loader learns the function's address, */
    uintptr_t bias;       /* by adding this. */
    uintptr_t name_hash;
} MtRedirection;

/* A file that is never unloaded. */
typedef struct {
    uintptr_t bias;
    uintptr_t path;
    uintptr_t headers;
    uintptr_t header_count;
} MtAttachedFile;

/* The parts of the shim that a collector has to find. The shim exports this. */
typedef struct {
    uintptr_t layout; /* MT_ATTACHMENT_LAYOUT */
    struct MtAttachment *attachment;
    MtSettings *settings;
    MtGreeting *greeting;
    MtLandmarks *landmarks;
    MtRing **ring;
    volatile bool **recording; /* Pointing it at `never` takes every hook off its fast path. */
    void *list_files;          /* Stands in for dl_iterate_phdr, which takes a lock. */
    void *fork_hook;
    void *forkpty_hook;
    void *finish_hook;
} MtShimParts;

typedef struct MtAttachment {
    _Atomic uint32_t state; /* An MtAttachmentState. A futex. */
    bool never;
    uint64_t identity; /* Of the shim's file and the settings. */
    MtAttachedFile *files;
    uintptr_t file_count;
    MtRedirection *redirections;
    uintptr_t redirection_count;
    MtRedirection finish; /* The executable's last destructor. */

    /* The offer. */
    long pid; /* As the process sees it. */
    MtRing *ring;
    MtDoorbell *doorbell;
    MtSession session;
    uint32_t serial;
    uint32_t welcome_flags;

    MtRing *spare_ring; /* Where the ring before that one was. The next goes there. */
} MtAttachment;
