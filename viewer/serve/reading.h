/* What one poll has learnt of a device: its figures in memory, and its stacks in a nameless file.
 * It never changes once it is shared. */
#pragma once

#include "viewer/analysis/query/result.h"

typedef enum {
    MV_FIGURE_POLL_SECONDS,
    MV_FIGURE_POLL_TIME,
    MV_FIGURE_RAM,
    MV_FIGURE_AVAILABLE,
    MV_FIGURE_OMITTED,
    MV_DEVICE_FIGURES,

    MV_FIGURE_RUNNING = MV_DEVICE_FIGURES,
    MV_FIGURE_HEAP,
    MV_FIGURE_BLOCKS,
    MV_FIGURE_PEAK,
    MV_FIGURE_MAPPED,
    MV_FIGURE_RSS,
    MV_FIGURE_CHARGED,
    MV_FIGURE_DESCRIPTORS,
    MV_FIGURE_THREADS,
    MV_FIGURE_LEAKED,
    MV_FIGURE_GROWTH,
    MV_FIGURE_CHARGED_GROWTH,
    MV_FIGURE_DESCRIPTORS_GROWTH,
    MV_FIGURE_THREADS_GROWTH,
    MV_FIGURE_ALLOCATIONS,
    MV_FIGURE_ALLOCATED,
    MV_FIGURE_FREES,
    MV_FIGURE_LOST,
    MV_FIGURES,
} MvFigure;

/* All processes of one name. Pids would make a new series of every restart. */
typedef struct {
    char *name;                 /* Printable. */
    double figures[MV_FIGURES]; /* NaN: unknown. */
} MvProgram;

typedef struct {
    char *device;
    int fd;
    double figures[MV_DEVICE_FIGURES];
    GPtrArray *programs; /* MvProgram */
    guint64 modules_signature;
} MvReading;

/* Takes `fd`, which holds a capture. */
MvReading *mv_reading_new(int fd, const char *device, const MvQuery *query,
                          const MvSymbolPaths *paths, GError **error);
MvReading *mv_reading_ref(MvReading *self);
void mv_reading_unref(MvReading *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvReading, mv_reading_unref)

/* Reads the file again, with a new resolver. */
MvResult *mv_reading_query(const MvReading *self, const MvQuery *query, const MvSymbolPaths *paths,
                           GError **error);
