/* What the kernel is asked for, to get an event that the user named. */
#pragma once

#include "collector/perf/abi.h"
#include "collector/perf/spec.h"
#include "common/perf-format.h"

#include "collector/perf/support.h"
#include <stddef.h>

typedef enum { MT_FIELD_INLINE, MT_FIELD_FROM_START, MT_FIELD_FROM_FIELD } MtFieldPlace;

/* Where a tracepoint's record has the field that its samples are grouped by. */
typedef struct {
    uint16_t offset;
    uint16_t size;
    uint8_t form;  /* MtKeyForm */
    uint8_t place; /* MtFieldPlace. Unless inline, the field tells where the text is. */
    bool is_signed;
} MtPerfField;

typedef struct {
    MtPerfAttr attr;
    MtPerfField field;
    uint32_t flags; /* MT_PERF_FLAG_* */
    bool has_frames;
    uint32_t kprobe; /* The number of the kprobe that it owns, or 0. */
    char name[MT_SPEC_BYTES];
    char unit[16];
    char scale[40];
    char cpus[64]; /* Those that count for a PMU outside the cores; otherwise empty. */
    char remark[MT_SPEC_BYTES];
} MtPerfSource;

typedef struct {
    MtPerfTarget target;
    uint32_t pid;
    uint32_t hz; /* 0: the default. */
    bool only_counts;
} MtPerfWish;

/* Finds the event, and falls back until the kernel accepts it. Unless it returns a problem, the
 * source must be released. */
const char *mt_perf_source_prepare(MtPerf *perf, const MtPerfSpec *spec, const MtPerfWish *wish,
                                   MtPerfSource *out);
void mt_perf_source_release(MtPerfSource *source);

/* Returns a descriptor or a negative errno. */
int mt_perf_open(const MtPerfAttr *attr, int pid, int cpu);

/* The problem that a negative errno from mt_perf_open() stands for. */
const char *mt_perf_explain(int error, const MtPerfAttr *attr, MtPerfTarget target);
