/* The state of everything in this folder. Each part belongs to the file of its name. */
#pragma once

#include "collector/model/model.h"
#include "collector/perf/buffers.h"
#include "collector/perf/control.h"
#include "collector/perf/descriptors.h"
#include "collector/perf/kallsyms.h"
#include "collector/perf/keys.h"
#include "collector/perf/log.h"
#include "collector/perf/profile.h"
#include "collector/perf/settings.h"
#include "collector/perf/stack.h"
#include "collector/perf/tracees.h"

struct MtPerf {
    MtModel *model;
    MtConsent consent;
    uint32_t own_pid; /* Known once an event has started. */
    uint32_t target_pid;
    uint64_t tended_ms;
    uint64_t used_ms; /* When the buffers last had something. */
    uint64_t filling_ms;
    uint64_t lost_ms; /* When the kernel last dropped records. */
    uint64_t unwatched_ms;
    uint64_t liveness_ms; /* When each task was last looked for in /proc. */
    MtPerfEvents events;
    MtPerfControl control;
    MtPerfDescriptors descriptors;
    MtPerfBuffers buffers;
    MtPerfTracee *tracees; /* The latest used first. */
    MtPerfFile *files;
    MtPerfKeys keys;
    MtKallsyms kallsyms;
    MtPerfUnwinder stack;
    MtPerfNews news;
    MtPerfLog log;
};
