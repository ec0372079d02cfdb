/* One collector: every part's state, joined up. Only what exists once in any Unix process is kept
 * outside it, in base/: the clock, the memory budget, signals, notices and the state folder. */
#pragma once

#include "collector/measure/meter.h"
#include "collector/measure/own-room.h"
#include "collector/server/join-socket.h"
#include "collector/server/process-requests.h"
#include "collector/server/viewers.h"
#include "collector/snapshots/output.h"

struct MtCollector {
    const MtOptions *options;
    MtRegistry registry;
    int deaths_fd; /* See ingest/death.h. */
    MtScanner scanner;
    MtMeter meter;
    MtOwnRoom own_room;
    MtPerf perf;
    MtStream stream;
    MtOutput output;
    MtSnapshots snapshots;
    MtJoinSocket join_socket;
    MtViewers viewers;
    MtProcessRequests process_requests;
    /* Other users' programs can name any path as a module, so once they may join, viewers get only
     * files that everyone can read. */
    bool serves_only_public_files;
    MtDeviceHistory device;
    MtModel model;
};

/* `collector` starts as zeros, and borrows `options`. It is large, but pages that are never used
 * cost nothing in static storage. */
void mt_collector_init(MtCollector *collector, const MtOptions *options);
