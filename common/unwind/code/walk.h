/* Follows every path through code from one address, and reports what happens on each.
 *
 * A call may never return, and what follows it is then data or another function. So the code after
 * a call is followed last. By then the targets of real branches have been visited, and loads have
 * shown where the literal pools are. */
#pragma once

#include "common/unwind/code/machine.h"

/* When one of these runs out, paths are dropped. Memory is touched only as it is needed. */
enum { MT_WALK_MAX_PATHS = 640, MT_WALK_MAX_MARKS = 8192, MT_WALK_BUCKETS = 512 };

typedef enum {
    MT_EVENT_DONE,
    MT_EVENT_CALL,    /* A call has returned to `path.pc`. */
    MT_EVENT_BRANCH,  /* A direct branch was taken. */
    MT_EVENT_JUMP,    /* An indirect jump or a return, which ends the path. */
    MT_EVENT_WATCHED, /* The instruction at `watched` is next. */
} MtEvent;

/* The lists below link by index + 1, so that 0 ends them. */
typedef struct {
    MtPath path;
    uint16_t next;
} MtQueuedPath;

typedef struct {
    uint16_t first, last;
} MtQueue;

typedef struct {
    uint32_t key;
    uint16_t next;
} MtMark;

typedef struct {
    MtMachine machine;
    MtPath path; /* The state at the latest event. Before the first, the caller may adjust it. */
    MtInstruction instruction; /* The latest event's. */
    MtAddress watched;
    uint32_t steps_left;

    uint8_t resume; /* What becomes of `path`; private, like all that follows. */
    bool has_literals;
    MtQueue queue;
    uint16_t spare, path_count, mark_count;
    uint16_t buckets[MT_WALK_BUCKETS];
    MtQueuedPath paths[MT_WALK_MAX_PATHS];
    MtMark marks[MT_WALK_MAX_MARKS];
} MtWalk;

/* `walk->machine` must be set. */
void mt_walk_start(MtWalk *walk, MtAddress pc, uint32_t max_steps);
MtEvent mt_walk_next(MtWalk *walk);

/* Gives up the path of the latest event. */
void mt_walk_end_path(MtWalk *walk);

/* Decodes into `walk->instruction`, which has at least one byte: MT_FLOW_STOP where there is none.
 */
const MtInstruction *mt_walk_decode(MtWalk *walk, MtAddress address);
