/* What the stream carries besides stacks, processes and their allocations. The live stream, the
 * catching up of a viewer and a snapshot all go through this one table, in its order. */
#pragma once

#include "collector/device/history.h"
#include "collector/model/model.h"
#include "collector/perf/perf.h"

/* The state that the sources describe. */
typedef struct {
    MtModel *model;
    MtPerf *perf;
    MtDeviceHistory *device;
} MtSources;

/* Any function may be NULL. `since` is an epoch: what last changed before it is left out. */
typedef struct {
    /* Whether something that belongs to no process is unsent. */
    bool (*has_news)(const MtSources *sources);

    /* Writes what belongs to no process. Modules and nodes have been sent. */
    void (*describe)(const MtSources *sources, MtEncoder *encoder, uint32_t since);

    /* Writes what belongs to one process, whose sites have been sent. It may stop after about a
     * chunk and return false, to be called again with the same `*position`, which starts at 0. */
    bool (*describe_process)(MtEncoder *encoder, const MtProcess *process, uint32_t since,
                             uint32_t *position);

    /* For live receivers, it writes this epoch's events in place of the two functions above. */
    void (*describe_events)(const MtSources *sources, MtEncoder *encoder);

    /* Names each node of the tree of stacks that describe_process() refers to. */
    void (*visit_nodes)(const MtProcess *process, uint64_t light_bytes,
                        void (*visit)(void *context, uint32_t node), void *context);

    /* `process` is about to be freed. Adds its part to `sum`, unless that is NULL. */
    void (*merge)(const MtSources *sources, MtProcess *sum, MtProcess *process);

    /* Does what is due a few times a second. */
    void (*tend)(const MtSources *sources);

    /* A snapshot that is too large leaves it out before it sums any stack that holds memory. */
    bool is_expendable;
} MtStreamSource;

enum { MT_SOURCE_COUNT = 4 };

extern const MtStreamSource mt_sources[MT_SOURCE_COUNT];

#define MT_FOR_EACH_SOURCE(source)                                                             \
    for (const MtStreamSource *(source) = mt_sources; (source) < &mt_sources[MT_SOURCE_COUNT]; \
         (source)++)

/* Calls describe_process() until it is done. */
void mt_source_describe_whole_process(const MtStreamSource *source, MtEncoder *encoder,
                                      const MtProcess *process, uint32_t since);

void mt_sources_tend(const MtSources *sources);
