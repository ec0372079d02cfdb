/* Fetches the modules that the desktop lacks into the cache, one by one, on a thread of its own. */
#pragma once

#include "viewer/link/transfers.h"
#include "viewer/symbols/module-info.h"
#include "viewer/symbols/paths.h"

typedef struct MvFetcher MvFetcher;

/* Copies `paths`, and borrows the rest. `wakeup` is cancelled when a module has been dealt with. */
MvFetcher *mv_fetcher_new(const MvSymbolPaths *paths, MvTransfers *transfers, GCancellable *wakeup);
void mv_fetcher_free(MvFetcher *self);

/* Takes `module`, which the device knows as `id`, or by its path if that is 0. `pid` is that of an
 * inspected process that has it loaded, or 0. Any thread may call these. */
void mv_fetcher_add(MvFetcher *self, MvModuleInfo *module, guint64 id, guint64 pid);
gboolean mv_fetcher_is_busy(MvFetcher *self);
/* Gives up what is left, and all that is added later. */
void mv_fetcher_cancel(MvFetcher *self);
