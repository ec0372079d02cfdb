/* The list of the events that this device has. */
#pragma once

#include "collector/encode/sink.h"

/* Queues it for one viewer, or returns why not. */
const char *mt_perf_offers_send(MtSink *viewer, bool is_trusted);
