/* Splits what a process is charged into parts, by walking its memory map and its pages while it
 * runs. It goes in short steps, between which the process may change or end, so the parts are of
 * no single moment. It also books how much of each site's address space is in use. */
#pragma once

#include "collector/model/tally.h"
#include "collector/scan/access.h"

/* Anonymous pages that the program did not map. They are the allocator's if a block lies there. */
typedef struct {
    uintptr_t start;
    uintptr_t end;
    size_t bytes;
    bool follows_guard; /* As a thread's stack does. */
    bool holds_block;
} MtUnclaimedArea;

/* The area of the memory map whose pages are being counted. */
typedef struct {
    MtUnclaimedArea rest;
    uintptr_t next;
    MtMeasure part; /* Of the pages that the program did not map. MT_MEASURES if it is not known. */
    bool is_shared;
    bool is_file;
    bool is_guard;
} MtSurveyArea;

/* All zeros is no survey. */
typedef struct {
    uint32_t serial; /* Of the process. */
    MtAccess access;
    int maps_fd; /* -1 once the map has been read. */
    MtMapsReader reader;
    char piece[4096];
    const char *text; /* What is left of the piece. */
    size_t text_bytes;
    MtSurveyArea area;
    uint64_t walked_bytes;
    uint64_t shared_file_bytes; /* The size of shared mappings that may be of files in tmpfs. */
    uint32_t area_count;
    MT_ARRAY(MtUnclaimedArea) unclaimed;
    uint32_t searched_areas; /* For blocks, */
    uintptr_t searched_to;   /* and how far in the next one. */
    uintptr_t next_listed;   /* The address from which the table's list is still to be seen. */
    bool has_seen_list;
    uint64_t moved_bytes; /* Of the blocks that lie in no area any more. */
    MtTally pages;        /* By the site of the range. */
    uint64_t parts[MT_MEASURES];
} MtSurvey;

typedef enum { MT_SURVEY_GOES_ON, MT_SURVEY_DONE, MT_SURVEY_FAILED } MtSurveyStatus;

/* Returns false if the kernel does not tell about this running process's pages. Stop it either way.
 */
bool mt_survey_start(MtSurvey *survey, const MtProcess *process);

/* Does some tens of microseconds of work. The last step updates the process. A survey fails if the
 * process ends, or has more writable address space than can be walked. */
MtSurveyStatus mt_survey_step(MtSurvey *survey, MtProcess *process);

void mt_survey_stop(MtSurvey *survey);
