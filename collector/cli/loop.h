/* The event loop: read the rings, serve the sockets, do what is due, sleep. */
#pragma once

#include "collector/cli/command.h"

/* Returns when the collector's work is done, or on SIGTERM, with everything sent. */
void mt_loop_run(MtCollector *collector, MtCommand *command);
