/* Marks, and the generations that they divide a run into. */
#pragma once

#include "collector/model/tally.h"

typedef struct MtProcess MtProcess;

typedef struct {
    uint64_t tick;
    uint64_t total; /* Of the marks that were set before the next that is kept, dropped or not. */
    uint32_t epoch;
    char label[MT_MAX_LABEL_BYTES + 1];
} MtMark;

/* The latest ones and all that are not sent yet, oldest first. */
typedef MT_ARRAY(MtMark) MtMarks;

/* Starts a new tick. Everything before the mark must have been booked. */
void mt_marks_add(MtMarks *marks, const void *label, size_t label_bytes);

/* What is live, by site and, as the detail, the tick of the latest mark before its birth. */
typedef struct {
    MtTally tally;
    uint64_t tick;
    uint32_t epoch; /* 0: there is none. */
} MtGenerations;

/* Brings a running process's generations up to date, if it has marks. */
void mt_marks_count_generations(MtProcess *process);
