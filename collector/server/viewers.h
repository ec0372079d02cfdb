/* Connections from viewers. Anyone can open one, so until it has proved that it has the key a
 * connection gets only the handshake's answer, a few seconds, and one of a few places. */
#pragma once

#include "collector/encode/sink.h"
#include "collector/server/key.h"
#include "collector/server/peer.h"
#include "common/session.h"

typedef struct MtCollector MtCollector;

enum {
    MT_MAX_VIEWERS = 8,
    MT_MAX_STRANGERS = 16,
    MT_MAX_CONNECTIONS = MT_MAX_VIEWERS + MT_MAX_STRANGERS
};

typedef enum {
    MT_STAGE_UNUSED,
    MT_STAGE_SILENT,
    MT_STAGE_OFFERING_KEY,
    MT_STAGE_ANSWERED, /* Its offer may have been a replay, until its hello comes. */
    MT_STAGE_VIEWING,
} MtStage;

typedef struct {
    MtStage stage;
    int fd;
    uint64_t opened_ms;
    MtPeer peer;
    MtSink sink;
} MtConnection;

typedef struct {
    MtCollector *collector;
    MtKey key;
    int tcp_listener;
    int local_listener;
    char banner[256];
    char keyless_banner[128];
    bool ever_came;
    bool has_more_to_accept;
    uint64_t next_guess_ms;
    unsigned guess_pause_ms;
    MtConnection connections[MT_MAX_CONNECTIONS];
} MtViewers;

/* `viewers` starts as zeros. */
void mt_viewers_init(MtViewers *viewers, MtCollector *collector);

/* Returns false, with a notice, if it cannot. */
bool mt_viewers_listen(MtViewers *viewers, const MtListen *address, bool is_early);

/* Takes a connection from the collector's own user, who needs no key. */
void mt_viewers_adopt(MtViewers *viewers, int fd);

bool mt_viewers_has_connections(const MtViewers *viewers);

/* "listening on ADDRESS, key KEY", or NULL if not listening. */
const char *mt_viewers_banner(const MtViewers *viewers);

/* The same for that process's standard error: without the key, if it leads to a log. */
const char *mt_viewers_banner_for(const MtViewers *viewers, uint32_t pid, uint32_t parent_pid);

/* Accepts, reads and writes, without waiting. */
void mt_viewers_serve(MtViewers *viewers);

/* Those that have been let in. */
unsigned mt_viewers_count(const MtViewers *viewers);
bool mt_viewers_ever_came(const MtViewers *viewers);

/* Whether something is due that will not ring the doorbell. */
bool mt_viewers_need_polling(const MtViewers *viewers);

/* Stops listening, and gives each viewer a moment to take the end of the stream. */
void mt_viewers_close(MtViewers *viewers);
