/* What the kernel is asked for, to get an event that the user named. */
#pragma once

#include "collector/perf/abi.h"
#include "collector/perf/spec.h"
#include "common/perf-format.h"

#include "collector/perf/fields.h"
#include "collector/perf/support.h"
#include <stddef.h>

/* What a uprobe is on. */
typedef struct {
    uint64_t device;
    uint64_t inode;
    uint64_t offset;
    unsigned conditions; /* MT_NEEDS_*. With any, only processes that were checked get it. */
} MtProbedPlace;

typedef struct {
    MtPerfAttr attr;
    MtPerfField field; /* The one that its samples are grouped by. */
    MtPerfFields fields;
    uint32_t flags; /* MT_PERF_FLAG_* */
    bool has_frames;
    MtProbeKind probe_kind;
    uint32_t probe; /* The number of the probe that it owns, or 0. */
    MtProbedPlace place;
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

/* Adds to what the user is told of the event. */
void mt_perf_source_remark(MtPerfSource *source, const char *text);

/* Returns a descriptor or a negative errno. */
int mt_perf_open(const MtPerfAttr *attr, int pid, int cpu);

/* The problem that a negative errno from mt_perf_open() stands for. */
const char *mt_perf_explain(int error, const MtPerfAttr *attr, MtPerfTarget target);
