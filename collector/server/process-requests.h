/* A viewer's requests to list the device's processes, or to inspect, attach to or detach from one.
 * Each is served by a child, so that the collector never waits. For the last three the child runs
 * that command of memtraced, which reaches this collector as it would from a shell. A list or an
 * inspection is kept in a nameless file until the viewer has fetched it. */
#pragma once

#include "collector/encode/sink.h"
#include "common/record.h"

#include <sys/types.h>

typedef struct MtCollector MtCollector;

enum { MT_MAX_PROCESS_REQUESTS = 16 };

/* This notice explains why nothing is traced, so attaching to a process withdraws it. */
#define MT_STARTED_FOR_VIEWER "no collector was running on the device, so one was started"

typedef struct {
    uint64_t type; /* 0: this place is free. */
    uint64_t id;
    MtSink *viewer; /* NULL once it has left. */
    bool is_allowed;
    pid_t child; /* 0 once it has ended. */
    uint64_t started_ms;
    int report_fd; /* The child's messages. If it finds the process, a NUL and the pid come first.
                    */
    int result_fd;
} MtProcessRequest;

/* It starts as zeros, but for the collector. */
typedef struct {
    MtCollector *collector;
    MtProcessRequest items[MT_MAX_PROCESS_REQUESTS];
} MtProcessRequests;

/* Whether a viewer may look into processes that are not traced. A trusted one is the collector's
 * own user, or root. */
bool mt_process_requests_are_allowed(const MtProcessRequests *requests, bool is_trusted);

/* `request` is one for which mt_is_process_request() holds. */
void mt_process_requests_start(MtProcessRequests *requests, MtSink *viewer, bool is_trusted,
                               const MtRecord *request);

/* Answers those whose child has ended, without waiting. */
void mt_process_requests_tend(MtProcessRequests *requests);

/* Returns a new descriptor for the result of the viewer's request, or a negative errno. The result
 * is dropped once the piece at `offset` is its last. */
int mt_process_requests_open_result(MtProcessRequests *requests, const MtSink *viewer, uint64_t id,
                                    uint64_t offset);

/* A command that is under way runs to its end. */
void mt_process_requests_viewer_left(MtProcessRequests *requests, const MtSink *viewer);
