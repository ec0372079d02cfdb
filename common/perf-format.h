/* The numbers that perf events add to the stream format, which docs/internals/perf-format.md
 * explains. A released number never changes its meaning; new ones are added at the end. */
#pragma once

/* The paths of the modules that are not files. */
#define MT_PERF_KERNEL_PATH "[kernel]"
#define MT_PERF_PROFILER_PATH "[profiler]"
#define MT_PERF_VDSO_PATH "[vdso]"

enum {
    MT_PERF_MAX_EVENTS = 1 << 16,
    MT_PERF_MAX_RUNNING_EVENTS = 32,
    MT_PERF_MAX_KEYS = 1 << 20,
    MT_PERF_MAX_KEY_BYTES = 255,
    MT_PERF_MAX_LIST_BYTES = 900, /* Of the events in one request. */
    MT_PERF_MAX_FIELDS = 32,
    MT_PERF_DEFAULT_HZ = 997,
};

enum {
    MT_CHUNK_SAMPLE_SITES = 16,
    MT_CHUNK_SAMPLES = 17,
    MT_CHUNK_SAMPLE_TOTALS = 18,
    MT_CHUNK_COUNTS = 19,
    MT_CHUNK_SYMBOLS = 20,
    MT_CHUNK_OFFERS = 21,
    MT_CHUNK_SAMPLE_LOG = 32,
};

enum {
    MT_RECORD_PERF_EVENT = 24,
    MT_RECORD_PERF_COUNTER = 25,
    MT_RECORD_PERF_KEY = 26,
    MT_RECORD_PERF_KERNEL = 27,
    MT_RECORD_PERF_ANSWER = 28,

    /* Requests, from a viewer. */
    MT_RECORD_ASK_OFFERS = 72,
    MT_RECORD_ASK_START = 73,
    MT_RECORD_ASK_STOP = 74,
};

/* Field numbers, record by record. */
enum {
    MT_PERF_EVENT_ID = 1,
    MT_PERF_EVENT_NAME,
    MT_PERF_EVENT_SOURCE,
    MT_PERF_EVENT_TARGET,
    MT_PERF_EVENT_PID,
    MT_PERF_EVENT_FLAGS,
    MT_PERF_EVENT_HZ,
    MT_PERF_EVENT_PERIOD,
    MT_PERF_EVENT_UNIT,
    MT_PERF_EVENT_SCALE,
    MT_PERF_EVENT_FIELD,
    MT_PERF_EVENT_KEY_FORM,
    MT_PERF_EVENT_START_TICK,
    MT_PERF_EVENT_END_TICK,
    MT_PERF_EVENT_REMARK,
    MT_PERF_EVENT_FIELDS,
};
enum {
    MT_PERF_COUNTER_EVENT = 1,
    MT_PERF_COUNTER_TICK,
    MT_PERF_COUNTER_COUNT,
    MT_PERF_COUNTER_ENABLED_NS,
    MT_PERF_COUNTER_RUNNING_NS,
    MT_PERF_COUNTER_SAMPLES,
    MT_PERF_COUNTER_LOST,
    MT_PERF_COUNTER_THROTTLES,
    MT_PERF_COUNTER_LAST_NUMBER,
};
enum { MT_PERF_KEY_ID = 1, MT_PERF_KEY_NUMBER, MT_PERF_KEY_TEXT };
enum { MT_PERF_KERNEL_MODULE = 1, MT_PERF_KERNEL_FLAGS };
enum { MT_PERF_ANSWER_ID = 1, MT_PERF_ANSWER_REFUSAL, MT_PERF_ANSWER_EVENTS };
enum { MT_ASK_OFFERS_ID = 1 };
enum {
    MT_ASK_START_ID = 1,
    MT_ASK_START_EVENTS,
    MT_ASK_START_HZ,
    MT_ASK_START_TARGET,
    MT_ASK_START_PID,
    MT_ASK_START_FLAGS,
};
enum { MT_ASK_STOP_ID = 1, MT_ASK_STOP_EVENT };

/* In a process record's flags, beside those of format.h. */
enum { MT_PROCESS_FLAG_NO_SHIM = 1 << 4 };

typedef enum { MT_TARGET_TRACED = 0, MT_TARGET_PID = 1, MT_TARGET_SYSTEM = 2 } MtPerfTarget;

enum {
    MT_PERF_FLAG_COUNTS_ONLY = 1 << 0,
    MT_PERF_FLAG_REFUSED = 1 << 1,
    MT_PERF_FLAG_USER_ONLY = 1 << 2,
    MT_PERF_FLAG_FLAT = 1 << 3,
};

enum { MT_START_FLAG_COUNT = 1 << 0, MT_START_FLAG_KEEP = 1 << 1 };

enum { MT_KERNEL_FLAG_NO_BASE = 1 << 0 };

/* What the numbers of an event's keys mean, and the values of its fields. */
typedef enum {
    MT_KEY_NONE = 0,
    MT_KEY_UNSIGNED = 1,
    MT_KEY_SIGNED = 2,
    MT_KEY_TEXT = 3,
    MT_KEY_BUCKET = 4,
    MT_KEY_SYSCALL = 5,
    MT_KEY_KERNEL_ADDRESS = 6,
    MT_KEY_HEX = 7,
    MT_KEY_LIST = 8,
} MtKeyForm;

/* The first number of each row in a sample log. */
typedef enum {
    MT_LOG_SAMPLE = 0,
    MT_LOG_TASK = 1,
    MT_LOG_NUMBER = 2,
    MT_LOG_LEFT_OUT = 3,
    MT_LOG_LOST = 4,
} MtLogRowKind;

typedef enum {
    MT_OFFER_HARDWARE = 0,
    MT_OFFER_SOFTWARE = 1,
    MT_OFFER_CACHE = 2,
    MT_OFFER_PMU = 3,
    MT_OFFER_TRACEPOINT = 4,
    MT_OFFER_KPROBE = 5,
    MT_OFFER_UPROBE = 6,
} MtOfferKind;

/* The columns of a row of sample totals. */
typedef enum {
    MT_SAMPLE_TOTAL_SITE,
    MT_SAMPLE_TOTAL_NODE,
    MT_SAMPLE_TOTAL_THREAD,
    MT_SAMPLE_TOTAL_EVENT,
    MT_SAMPLE_TOTAL_KEY,
    MT_SAMPLE_TOTAL_SAMPLES,
    MT_SAMPLE_TOTAL_WEIGHT,
    MT_SAMPLE_TOTAL_COLUMNS,
} MtSampleTotalColumn;
