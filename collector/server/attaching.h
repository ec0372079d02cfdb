/* A collector's answers to `memtraced attach` and `detach`. */
#pragma once

#include "collector/base/notices.h"
#include "collector/model/waits.h"
#include "common/settings.h"

typedef struct MtCollector MtCollector;

enum { MT_MAX_ANSWERED_WAITS = 256, MT_MAX_ANSWERED_CHILDREN = 1024 };

typedef struct {
    MtQuestion question;
    uint32_t pid;
    alignas(8) uint64_t session_name; /* By which the collector was reached. */
    MtSettings settings;
    char shim_path[MT_PATH_BYTES];
} MtAttachQuestion;

typedef enum {
    MT_ATTACH_REFUSED = 1,
    MT_ATTACH_DONE,
    MT_ATTACH_NEEDLESS, /* This collector traced it already, or did not trace it. */
} MtAttachVerdict;

typedef struct {
    uint32_t verdict;
    uint32_t collector_pid;
    alignas(8) uint64_t pause_us;
    char text[MT_NOTICE_BYTES]; /* The reason for a refusal, or where to connect. */
    /* The calls of a process that the collector does not trace, which are for the asker to end. */
    uint32_t wait_count;
    MtWait waits[MT_MAX_ANSWERED_WAITS];
    uint32_t child_count; /* Those that a detached process has forked, and that are still traced. */
    uint32_t children[MT_MAX_ANSWERED_CHILDREN];
} MtAttachAnswer;

/* Does what is asked, and sends the answer. */
void mt_attaching_answer(MtCollector *collector, int fd, MtAttachQuestion *question);
