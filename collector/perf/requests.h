/* What viewers ask of perf events, and who may ask for what. */
#pragma once

#include "collector/perf/event.h"
#include "collector/perf/settings.h"
#include "collector/perf/support.h"

/* Returns why a stranger may not start or stop such an event, or NULL. */
const char *mt_perf_requests_forbid(MtPerf *perf, bool is_restricted);
