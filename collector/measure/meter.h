/* Keeps the measures and the limits of the running processes up to date.
 *
 * Readings of totals and surveys of pages each have about a hundredth of one core, however many the
 * processes are and however large. When that is not enough, they take turns less often. A process
 * that shows no sign of change is read seldom, and not surveyed at all. */
#pragma once

#include "collector/measure/cgroups.h"
#include "collector/measure/survey.h"

/* Processor time that one kind of work may still use. */
typedef struct {
    int64_t credit_us;
    uint64_t credited_ms;
} MtAllowance;

typedef struct {
    MtModel *model;
    MtCgroups cgroups;
    MtAllowance readings;
    MtAllowance surveys;
    uint32_t read_serial; /* Whose turn it was last. */
    uint32_t surveyed_serial;
    MtSurvey survey;
} MtMeter;

/* `meter` starts as zeros. */
void mt_meter_init(MtMeter *meter, MtModel *model);

/* Does what is due, for a few milliseconds at most. Call it several times a second. */
void mt_meter_tend(MtMeter *meter);
