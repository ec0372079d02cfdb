/* Groups the live blocks by the mark after which they were allocated. Marks are numbered from 1, in
 * order of time. Generation n follows mark n, and generation 0 comes before the first mark. */
#pragma once

#include "viewer/capture/capture.h"

typedef struct {
    guint generation;
    guint32 node;
    MtSiteKind kind;
    guint64 bytes;
    guint64 blocks;
} MvSurvivors;

typedef struct {
    guint number;
    guint64 live_bytes;
    guint64 live_blocks;
    guint64 mapped_bytes;
    const MvSurvivors *stacks; /* The heaviest first. */
    guint stack_count;
} MvGeneration;

typedef struct {
    guint64 tick; /* When they were counted. */
    GArray *list; /* MvGeneration, by number, for those with anything left. */
    GArray *survivors;
} MvGenerations;

/* MvNote, by time. */
GArray *mv_list_marks(const MvCapture *capture);

/* Whether `name` is the generation's number, or else the label of its mark. */
gboolean mv_generation_has_name(const GArray *marks, guint number, const char *name);

/* The list is empty if the collector has sent no count from before `to_tick`. `chosen` has a flag
 * for each site, or is NULL for all. */
void mv_generations_init(MvGenerations *self, const MvProcess *process, const guint8 *chosen,
                         const GArray *marks, guint64 to_tick);
void mv_generations_clear(MvGenerations *self);
