/* What viewers ask of perf events, and who may ask for what. */
#pragma once

#include "collector/perf/event.h"
#include "collector/perf/settings.h"

void mt_perf_requests_set_consent(MtConsent consent);

/* Returns why a stranger may not start or stop such an event, or NULL. */
const char *mt_perf_requests_forbid(bool is_restricted);
