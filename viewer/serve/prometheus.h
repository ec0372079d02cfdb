/* Writes Prometheus's text format. */
#pragma once

#include "viewer/serve/poller.h"

#include <stdio.h>

/* `pollers` has MvPoller. */
void mv_write_prometheus(const GPtrArray *pollers, FILE *out);
