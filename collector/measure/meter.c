#include "collector/measure/meter.h"

#include "collector/base/procfs.h"
#include "collector/measure/limits.h"
#include "collector/measure/reading.h"
#include "collector/model/model.h"

#include <time.h>

enum {
    CREDIT_US_PER_MS = 10,
    MAX_CREDIT_US = 3000,
    MAX_READING_US = 3000,
    MAX_US_PER_DESCRIPTOR = 10,
    MAX_STEP_US = 200,
    READING_MS = 200,
    QUIET_READING_MS = 4000,
    STALE_MS = QUIET_READING_MS + 1000,
    LIMITS_MS = 1000,
    SETTLED_LIMITS_MS = 30000,
    SURVEY_MS = 400,
    FAILED_SURVEY_MS = 5000,
};

void mt_meter_init(MtMeter *meter, MtModel *model)
{
    meter->model = model;
    meter->cgroups.mounts_path = "/proc/self/mountinfo";
}

static int64_t used_us(void)
{
    struct timespec time = { 0 };
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (int64_t)time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static bool has_credit(MtAllowance *allowance)
{
    allowance->credit_us += (int64_t)(mt_clock.now_ms - allowance->credited_ms) * CREDIT_US_PER_MS;
    allowance->credited_ms = mt_clock.now_ms;
    if (allowance->credit_us > MAX_CREDIT_US)
        allowance->credit_us = MAX_CREDIT_US;
    return allowance->credit_us > 0;
}

/* Time that went to interrupts, or to a hypervisor's other guests, can count as ours. Paying all
 * of that back would stop the measuring for a hundred times as long. */
static void charge(MtAllowance *allowance, int64_t spent_us, int64_t most_us)
{
    allowance->credit_us -= spent_us < most_us ? spent_us : most_us;
}

static bool is_measured(const MtProcess *process)
{
    return process && process->running && !process->running->exit.has_begun &&
           !process->running->meter.is_emulated;
}

/* The first process after the one with `serial` that is due, going round. */
static MtProcess *find_next(const MtModel *model, uint32_t serial,
                            bool (*is_due)(const MtProcess *))
{
    MtProcess *first = NULL;
    MT_FOR_EACH_RUNNING (process, model) {
        if ((first && process->serial <= serial) || !is_measured(process) || !is_due(process))
            continue;
        if (process->serial > serial)
            return process;
        first = process;
    }
    return first;
}

/* It changes when the process sends a message, or when its RSS changes. */
static uint64_t sign_of_life(const MtProcess *process)
{
    const MtHistory *history = &process->history;
    return process->running->reader.tail +
           (history->count ? history->items[history->count - 1].rss_bytes << 20 : 0);
}

static bool is_due_for_reading(const MtProcess *process)
{
    const MtMeterState *state = &process->running->meter;
    return !state->quiet_ms ||
           mt_clock.now_ms - state->read_ms >=
               (state->sign_of_life == sign_of_life(process) ? state->quiet_ms : READING_MS);
}

static uint32_t doubled(uint32_t pause_ms, uint32_t least_ms, uint32_t most_ms)
{
    return !pause_ms ? least_ms : pause_ms * 2 < most_ms ? pause_ms * 2 : most_ms;
}

/* The kernel's figures are then those of the emulator. */
static bool is_emulated(const MtProcess *process)
{
    char path[MT_PATH_BYTES];
    if (!mt_procfs_read_executable(process->pid, path, sizeof path))
        return false;
    const char *name = strrchr(path, '/');
    return name && strncmp(name, "/qemu-", 6) == 0 && !strstr(process->identity.executable, name);
}

static void read_process(MtMeter *meter, MtProcess *process)
{
    MtMeterState *state = &process->running->meter;
    if (!state->quiet_ms && (state->is_emulated = is_emulated(process)))
        return;
    uint64_t before[MT_MEASURES];
    memcpy(before, process->measures, sizeof before);
    mt_reading_take(process);
    bool has_changed = memcmp(before, process->measures, sizeof before) != 0;
    state->quiet_ms = doubled(has_changed ? 0 : state->quiet_ms, READING_MS, QUIET_READING_MS);
    state->read_ms = mt_clock.now_ms;
    state->sign_of_life = sign_of_life(process);
    state->wants_survey |= has_changed;

    /* A service is moved to its group, and sets its own limits, soon after it starts. */
    if (mt_clock.now_ms >= state->limits_due_ms) {
        mt_limits_find(process, &meter->cgroups);
        state->limits_pause_ms = doubled(state->limits_pause_ms, LIMITS_MS, SETTLED_LIMITS_MS);
        state->limits_due_ms = mt_clock.now_ms + state->limits_pause_ms;
    }
    mt_limits_update(process, &meter->cgroups);
}

static void take_readings(MtMeter *meter)
{
    MtProcess *process;
    while (has_credit(&meter->readings) &&
           (process = find_next(meter->model, meter->read_serial, is_due_for_reading))) {
        int64_t start_us = used_us();
        meter->read_serial = process->serial;
        read_process(meter, process);
        charge(&meter->readings, used_us() - start_us,
               MAX_READING_US +
                   MAX_US_PER_DESCRIPTOR * (int64_t)process->measures[MT_MEASURE_DESCRIPTORS]);
    }
}

/* A busy process that has long had no turn would seem to be level. */
static void forget_stale_readings(const MtModel *model)
{
    MT_FOR_EACH_RUNNING (process, model) {
        const MtMeterState *state = &process->running->meter;
        if (is_measured(process) && mt_clock.now_ms - state->read_ms > STALE_MS &&
            state->sign_of_life != sign_of_life(process))
            memset(process->measures, 0, sizeof process->measures);
    }
}

static bool is_due_for_survey(const MtProcess *process)
{
    const MtMeterState *state = &process->running->meter;
    return state->wants_survey && mt_clock.now_ms >= state->survey_due_ms;
}

static void end_survey(MtMeter *meter, MtProcess *process, bool has_failed)
{
    MtMeterState *state = &process->running->meter;
    mt_survey_stop(&meter->survey);
    state->survey_due_ms = mt_clock.now_ms + (has_failed ? FAILED_SURVEY_MS : SURVEY_MS);
    /* Old parts would say that they have stopped growing. */
    state->most_shared_bytes = has_failed ? 0 : state->most_shared_bytes;
    for (MtMeasure part = MT_MEASURE_ALLOCATOR; has_failed && part < MT_MEASURE_SHARED; part++)
        process->measures[part] = 0;
}

/* Returns false if there is nothing to do. */
static bool advance_survey(MtMeter *meter)
{
    MtSurvey *survey = &meter->survey;
    MtProcess *process = survey->serial ? mt_model_find_serial(meter->model, survey->serial) : NULL;
    if (is_measured(process)) {
        MtSurveyStatus status = mt_survey_step(survey, process);
        if (status != MT_SURVEY_GOES_ON)
            end_survey(meter, process, status == MT_SURVEY_FAILED);
        return true;
    }
    mt_survey_stop(survey);
    if (!(process = find_next(meter->model, meter->surveyed_serial, is_due_for_survey)))
        return false;
    meter->surveyed_serial = process->serial;
    process->running->meter.wants_survey = false;
    if (!mt_survey_start(survey, process))
        end_survey(meter, process, true);
    return true;
}

void mt_meter_tend(MtMeter *meter)
{
    take_readings(meter);
    forget_stale_readings(meter->model);
    mt_cgroups_forget_unused(&meter->cgroups);
    for (int64_t start_us = used_us(); has_credit(&meter->surveys) && advance_survey(meter);) {
        int64_t now_us = used_us();
        charge(&meter->surveys, now_us - start_us, MAX_STEP_US);
        start_us = now_us;
    }
}
