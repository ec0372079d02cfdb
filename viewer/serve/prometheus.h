/* Writes Prometheus's text format. */
#pragma once

#include "viewer/serve/poller.h"

#include <stdio.h>

/* `followers` has MvFollower. */
void mv_write_exposition(const GPtrArray *followers, FILE *out);
