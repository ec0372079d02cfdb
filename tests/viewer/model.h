/* A random history of allocations, as a plain list and as the stream that a collector would send.
 * Site n of every process has node n + 2, and the last site is a mapping. */
#pragma once

#include "tests/viewer/builder.h"
#include "viewer/analysis/query/result.h"

enum { MODEL_SITES = 6, MODEL_PROCESSES = 4 };

typedef struct {
    guint64 process;
    guint site;
    MtEventType type;
    guint64 tick;
    guint64 birth_tick;
    guint64 size;
    guint64 weight; /* Whole blocks. */
} ModelEvent;

typedef struct {
    GArray *events;
    guint64 start_ticks[MODEL_PROCESSES + 1];
    guint64 process_count;
    guint64 tick;
    gboolean has_gaps;
    Builder *builder;
} Model;

typedef struct {
    MvFigures sites[MODEL_SITES];
    gint64 net_bytes[MODEL_SITES];
    guint64 peak_bytes;
    guint64 peak_tick;
} ModelAnswer;

Model *model_new(GRand *random, guint steps, gboolean has_gaps);
void model_free(Model *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

ModelAnswer model_answer(const Model *self, guint64 process, guint64 from_tick, guint64 to_tick);
