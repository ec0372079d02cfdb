/* The events that have the same name on every kernel. */
#pragma once

#include "collector/perf/abi.h"

#include <stdbool.h>

enum { MT_EVENT_NAME_BYTES = 32 };

/* Sets the type and config of the event at `index`. Returns false past the last. */
bool mt_perf_name_at(unsigned index, char name[MT_EVENT_NAME_BYTES], MtPerfAttr *attr);

/* The same by name, alias or raw number (`r1a2`). */
bool mt_perf_name_find(const char *name, MtPerfAttr *attr);
