/* The numbers of a viewer's requests about the device's processes, traced or not, which
 * docs/internals/stream-format.md explains. A released number never changes its meaning. */
#pragma once

/* In a segment record's abilities. */
enum { MT_ABILITY_PROCESS_REQUESTS = 1 << 0 };

enum { MT_MAX_PROCESS_WORD_BYTES = 900, MT_MAX_LISTED_PROCESSES = 1 << 15 };

enum {
    MT_RECORD_PROCESS_ANSWER = 40,
    MT_RECORD_LISTED_PROCESS = 41,

    /* Requests, from a viewer. */
    MT_RECORD_ASK_LIST = 80,
    MT_RECORD_ASK_INSPECT = 81,
    MT_RECORD_ASK_ATTACH = 82,
    MT_RECORD_ASK_DETACH = 83,
};

/* Field numbers, record by record. The first two of an answer are as in a perf answer. */
enum { MT_ASK_PROCESS_ID = 1, MT_ASK_PROCESS_WORD };
enum {
    MT_PROCESS_ANSWER_ID = 1,
    MT_PROCESS_ANSWER_REFUSAL,
    MT_PROCESS_ANSWER_REMARK = 4,
    MT_PROCESS_ANSWER_PID,
    MT_PROCESS_ANSWER_SERIAL,
    MT_PROCESS_ANSWER_RESULT_BYTES,
};
enum {
    MT_LISTED_PID = 1,
    MT_LISTED_NAME,
    MT_LISTED_COMMAND,
    MT_LISTED_USER,
    MT_LISTED_PRIVATE_BYTES,
    MT_LISTED_IS_WATCHED,
    MT_LISTED_SERIAL,
    MT_LISTED_IS_ATTACHED,
    MT_LISTED_OBSTACLE,
};

/* What is known beforehand to keep the collector from attaching to a process. */
typedef enum {
    MT_OBSTACLE_NONE = 0,
    MT_OBSTACLE_OTHER_USER = 1,
    MT_OBSTACLE_DEBUGGER = 2,
    MT_OBSTACLE_STATIC = 3,
    MT_OBSTACLES,
} MtObstacle;

static inline int mt_is_process_request(unsigned long long type)
{
    return type >= MT_RECORD_ASK_LIST && type <= MT_RECORD_ASK_DETACH;
}
