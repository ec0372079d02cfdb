/* Runs a program under a collector of its own, which also takes requests, as a device's does. */
#pragma once

#include "viewer/ui/model/remote.h"

/* Returns the collector. `remote` is set to NULL if the user has chosen where that listens. */
GSubprocess *mv_local_run(char *const *command, const char *output, MvRemote **remote,
                          GError **error);
