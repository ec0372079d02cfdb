/* The snapshots that a device holds. It hides itself if there are none. A row activates
 * "win.open-snapshot" with the snapshot's name. */
#pragma once

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvSnapshotList, mv_snapshot_list, MV, SNAPSHOT_LIST, GtkBox)

/* `snapshots` has MvSnapshot, and may be NULL. */
void mv_snapshot_list_show(MvSnapshotList *self, const GPtrArray *snapshots);
