/* Answers HTTP requests about a fleet, on threads of its own. */
#pragma once

#include "viewer/serve/poller.h"

typedef struct MvServer MvServer;

/* `address` is [ADDR][:PORT], and may be NULL. Borrows `pollers` (MvPoller) and `settings`. */
MvServer *mv_server_new(const char *address, const GPtrArray *pollers,
                        const MvPollSettings *settings, GError **error);
void mv_server_free(MvServer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvServer, mv_server_free)

/* "http://127.0.0.1:7735" */
const char *mv_server_url(const MvServer *self);
