/* A process that exists only in the real collector's model, on an injected clock. */
#pragma once

#include "collector/server/collector.h"
#include "viewer/analysis/query/run.h"

typedef struct {
    MtCollector *collector;
    MtProcess *process;
    guint64 bytes[MT_SITE_KINDS]; /* What each kind holds. */
    guint64 hidden_bytes;         /* Charged by the kernel, from no call that the shim sees. */
    guint64 allocator_bytes;      /* It keeps the pages of the heap's highest point. */
    gboolean has_pagemap;
} Simulation;

typedef enum { SEEN_FROM_START, SEEN_LATE, SEEN_IN_SNAPSHOT, WAYS_TO_SEE } WayToSee;

void simulation_start(Simulation *self);
void simulation_end(Simulation *self);

/* Starts another process of the same program, once the current one has ended. */
void simulation_start_process(Simulation *self);

/* A stack of `count` frames at these addresses, outermost first. */
guint32 simulation_stack(Simulation *self, const guint32 *addresses, guint count);
guint32 simulation_site(Simulation *self, guint32 node, MtSiteKind kind);

/* Makes a site hold this much more, or less. */
void simulation_add(Simulation *self, guint32 site, gint64 bytes);
guint64 simulation_held(const Simulation *self, guint32 site);

/* Takes the kernel's readings after this many calls, and lets the time pass. */
void simulation_pass(Simulation *self, guint calls, guint64 ticks);

/* A viewer, which gets what has happened at each simulation_serve(). */
void simulation_connect(Simulation *self, MtSink *sink);
void simulation_serve(Simulation *self, MtSink *sink);

/* Ends the sink's capture, and opens it. Without a sink it opens a snapshot of this size. */
MvCapture *simulation_capture(Simulation *self, MtSink *sink, guint64 snapshot_bytes);
