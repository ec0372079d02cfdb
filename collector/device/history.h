/* The history of the whole device's memory, traced or not: the kernel's figures, and the RSS of
 * the largest processes. Like floors, it keeps each interval's lowest reading, and merges the
 * intervals in pairs when they run out. */
#pragma once

#include "collector/base/procfs.h"
#include "collector/encode/encoder.h"
#include "collector/model/process.h"

enum { MT_DEVICE_INTERVALS = 128, MT_DEVICE_PROCESSES = 64 };

typedef struct {
    MtTaskStatus task;
    MtSeriesKind kind;
    uint32_t score_kib;
    uint32_t kib[MT_DEVICE_INTERVALS];
} MtDeviceSeries;

/* It starts as zeros, but for the model. */
typedef struct {
    const MtModel *model;
    bool watches_processes; /* Without this, only the kernel's figures are kept. */
    bool has_reading;       /* In the open interval. */
    uint64_t read_ms;
    uint64_t start_tick;
    uint64_t width_ticks;
    uint32_t count; /* Of closed intervals. */
    uint32_t epochs[MT_DEVICE_INTERVALS];
    unsigned series_count;
    MtDeviceSeries series[MT_SERIES_COUNT - 1 + MT_DEVICE_PROCESSES];
} MtDeviceHistory;

/* Takes a reading if one is due. */
void mt_device_tend(MtDeviceHistory *device);

/* Whether this process is among those whose history it keeps. */
bool mt_device_watches(const MtDeviceHistory *device, const MtTaskStatus *task);

/* The process with this pid, if it is being traced. */
const MtProcess *mt_device_find_traced(const MtDeviceHistory *device, uint32_t pid);

bool mt_device_has_news(const MtDeviceHistory *device);
void mt_device_describe(const MtDeviceHistory *device, MtEncoder *encoder, uint32_t since);
