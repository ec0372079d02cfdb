/* An event's descriptors: one for each CPU, and unless it is system-wide, for each thread that it
 * was put on. Threads and children that come later inherit from those, and report under their ids.
 * All that stem from one attaching have the same *root*, a number that is never 0. */
#pragma once

#include "collector/perf/event.h"
#include "collector/perf/support.h"

typedef struct {
    uint64_t id;
    MtPerfEvent *event;
    uint32_t root;
    int fd;
} MtPerfDescriptor;

enum { MT_EVERY_TASK = -1, MT_NEXT_COMMAND = 0, MT_LASTING_ROOT = 1 };

typedef struct {
    MT_ARRAY(MtPerfDescriptor) all; /* The kernel's ids rise, so these are in order. */
    bool are_ringing;
} MtPerfDescriptors;

/* `tid` may also be MT_EVERY_TASK, or MT_NEXT_COMMAND for the collector's children from their exec
 * on. Returns 0 or a negative errno. */
int mt_perf_descriptors_open(MtPerf *perf, MtPerfEvent *event, int tid, uint32_t root);

/* Good until descriptors are opened or closed. NULL if it is closed. */
const MtPerfDescriptor *mt_perf_descriptor_find(MtPerf *perf, uint64_t id);

void mt_perf_descriptors_disable(MtPerf *perf, const MtPerfEvent *event);

/* Closes the event's descriptors, except those of roots that `is_needed`, which may be NULL.
 * Returns how many it has left. */
unsigned mt_perf_descriptors_close(MtPerf *perf, MtPerfEvent *event,
                                   bool (*is_needed)(MtPerf *perf, const MtPerfEvent *event,
                                                     uint32_t root));

/* Brings its total and its history up to date. */
void mt_perf_descriptors_read(MtPerf *perf, MtPerfEvent *event, uint64_t quiet_tick);

/* Switches SIGIO for each sample on or off. */
void mt_perf_descriptors_ring(MtPerf *perf, bool rings);
