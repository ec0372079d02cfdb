/* The list of the events that this device has. */
#pragma once

#include "collector/encode/sink.h"
#include "collector/perf/support.h"

/* Queues it for one viewer, or returns why not. */
const char *mt_perf_offers_send(MtPerf *perf, MtSink *viewer, bool is_trusted);
