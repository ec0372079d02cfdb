/* The local socket on which processes ask to join. Abstract sockets have no permissions, so each
 * caller is admitted by its user id, or by the token that it inherited. */
#pragma once

#include "collector/server/attaching.h"
#include "collector/server/options.h"

enum { MT_MAX_CALLERS = 128, MT_MAX_QUESTIONS = 4 };

typedef struct {
    int fd;
    struct ucred peer;
    uint64_t opened_ms;
} MtCaller;

typedef struct {
    int fd;
    MtAttachQuestion packet; /* Most questions fill only its start. */
} MtOpenQuestion;

/* It starts as zeros, but for the collector. */
typedef struct {
    MtCollector *collector;
    uint64_t session_token;
    bool refuses_everyone;
    bool has_introduced_itself;
    bool has_more_to_accept;
    bool is_superseded;
    uint32_t scanned_pid;
    int listeners[2];
    unsigned listener_count;
    unsigned caller_count;
    unsigned question_count;
    MtCaller callers[MT_MAX_CALLERS]; /* Connected, but silent so far. Oldest first. */
    MtOpenQuestion questions[MT_MAX_QUESTIONS];
} MtJoinSocket;

/* With `refuses_all`, every process is turned away with the latest notice. */
void mt_join_socket_start(MtJoinSocket *join, uint64_t token, bool refuses_all);

/* Takes over a listening socket. There can be two. */
void mt_join_socket_add_socket(MtJoinSocket *join, int fd);

/* Answers whoever is there, without waiting. */
void mt_join_socket_serve(MtJoinSocket *join);

/* The same in the middle of a scan of `pid`. Descendants are admitted, and the status is given.
 * Other callers wait. */
void mt_join_socket_serve_during_scan(MtJoinSocket *join, uint32_t pid);

/* The MT_WELCOME_* for a process that joins now. */
uint32_t mt_join_socket_welcome_flags(const MtJoinSocket *join);

/* Whether something is due that will not ring the doorbell. */
bool mt_join_socket_needs_polling(const MtJoinSocket *join);

/* Whether a process has connected and has not been answered yet. */
bool mt_join_socket_has_callers(const MtJoinSocket *join);

/* Whether a new run wants the output file of this finished one. It waits for the collector to go.
 */
bool mt_join_socket_is_superseded(const MtJoinSocket *join);
