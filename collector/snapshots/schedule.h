/* When snapshots are saved: on a timer, when memory runs low and when a process dies, within a
 * budget of flash writes that the less important cannot use up. */
#pragma once

#include "collector/measure/cgroups.h"
#include "collector/scan/occasions.h"
#include "collector/snapshots/saver.h"

typedef struct {
    uint64_t period_ms; /* 0: none is saved. */
    uint64_t space_bytes;
    uint64_t daily_bytes;
} MtSnapshotOptions;

/* Why a snapshot is wanted, in rising order of importance. */
typedef enum {
    MT_OCCASION_NONE,
    MT_OCCASION_TIMER,
    MT_OCCASION_MINOR_DEATH,
    MT_OCCASION_DUMP,
    MT_OCCASION_LOW_MEMORY,
    MT_OCCASION_DEATH,
} MtOccasion;

/* It starts as zeros, but for the scanner, the groups and the saver. */
typedef struct {
    MtScanner *scanner;
    MtCgroups *cgroups;
    MtSaver saver;
    MtSnapshotOptions options;
    MtStoreOrder order;
    MtOccasion pending;
    char pending_subject[sizeof((MtStoreOrder *)0)->subject];
    MtOccasion saving;
    uint64_t saved_ms;
    uint64_t retry_ms;
    uint64_t low_bytes; /* The next mark for the device's RAM; see shortage.h. */
    bool owes_death;
    /* What may still be written. It starts at a quarter of a day's budget, gains half of one in a
     * day, and may go a quarter into debt. */
    int64_t credit_bytes;
    uint64_t credited_ms;
    MtStoredList announced; /* What viewers have been told of. */
} MtSnapshots;

void mt_snapshots_start(MtSnapshots *snapshots, const MtSnapshotOptions *given);
void mt_snapshots_tend(MtSnapshots *snapshots, bool has_viewers);

/* Attaches a viewer to the stream, and tells it of the snapshots that there are. */
void mt_snapshots_attach_viewer(MtSnapshots *snapshots, MtSink *sink);

/* Sends a snapshot to the socket, and saves one too. Returns false if it is busy with another. */
bool mt_snapshots_dump(MtSnapshots *snapshots, int fd);

/* Whether a process has died that is in no snapshot, and that no viewer has been told of. */
bool mt_snapshots_owe_a_death(const MtSnapshots *snapshots);

/* Saves what is left to save, and waits for it. */
void mt_snapshots_finish(MtSnapshots *snapshots);
