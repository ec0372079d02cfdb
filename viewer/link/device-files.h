/* The files that can be fetched from a device: the modules and snapshots that its stream has named.
 * The link's thread adds to the list, and any thread may read it. */
#pragma once

#include "common/record.h"
#include "viewer/symbols/module-info.h"

typedef struct {
    char *name; /* The device's bytes: neither printable nor fit for a path. */
    guint64 bytes;
    guint64 wall_ms;
    guint64 reason; /* MtReason */
    char *subject;  /* Printable. */
    guint64 run;
    gboolean is_from_earlier_run; /* Saved before the present collector started. */
} MvSnapshot;

MvSnapshot *mv_snapshot_copy(const MvSnapshot *self);
void mv_snapshot_free(MvSnapshot *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvSnapshot, mv_snapshot_free)

typedef struct MvDeviceFiles MvDeviceFiles;

MvDeviceFiles *mv_device_files_new(void);
void mv_device_files_free(MvDeviceFiles *self);

void mv_device_files_note_record(MvDeviceFiles *self, const MtRecord *record);

/* For the link's thread. Returns a copy of the module the first time, and then NULL. */
MvModuleInfo *mv_device_files_claim_module(MvDeviceFiles *self, guint64 id);

/* The collector's id for the same file as `module`, or 0. */
guint64 mv_device_files_find_module(MvDeviceFiles *self, const MvModuleInfo *module);

/* Whether the collector has named all its snapshots. */
gboolean mv_device_files_is_complete(MvDeviceFiles *self);
/* MvSnapshot, latest first. Free the array. */
GPtrArray *mv_device_files_list_snapshots(MvDeviceFiles *self);
