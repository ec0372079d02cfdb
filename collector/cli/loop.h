/* The event loop: read the rings, serve the sockets, do what is due, sleep. */
#pragma once

#include "collector/server/options.h"

/* Returns when the collector's work is done, or on SIGTERM, with everything sent. */
void mt_loop_run(const MtOptions *options);
