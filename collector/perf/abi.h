/* The part of perf_event_open(2) that the collector uses. A device's toolchain may have kernel
 * headers that are older than its kernel, or none. */
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>

enum {
    MT_TYPE_HARDWARE = 0,
    MT_TYPE_SOFTWARE = 1,
    MT_TYPE_TRACEPOINT = 2,
    MT_TYPE_CACHE = 3,
    MT_TYPE_RAW = 4,
};

enum { MT_HARDWARE_CYCLES = 0 };
enum { MT_SOFTWARE_CPU_CLOCK = 0, MT_SOFTWARE_TASK_CLOCK = 1, MT_SOFTWARE_DUMMY = 9 };

/* The parts of a sample, in the order in which they come. */
enum {
    MT_WITH_IP = 1 << 0,
    MT_WITH_TID = 1 << 1,
    MT_WITH_TIME = 1 << 2,
    MT_WITH_ID = 1 << 6,
    MT_WITH_PERIOD = 1 << 8,
    MT_WITH_CALLCHAIN = 1 << 5,
    MT_WITH_RAW = 1 << 10,
    MT_WITH_REGISTERS = 1 << 12,
    MT_WITH_STACK = 1 << 13,

    /* Every event has these, so a record can be read before its event is known. */
    MT_WITH_IDENTITY = MT_WITH_IP | MT_WITH_TID | MT_WITH_TIME | MT_WITH_ID,
};

enum { MT_READ_TIMES_AND_ID = 7, MT_READ_LOST = 1 << 4 };

typedef struct {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
    uint64_t id;
    uint64_t lost; /* Linux 6.0 and later. */
} MtPerfReading;

typedef struct {
    uint32_t type;
    uint32_t size;
    uint64_t config;
    uint64_t period; /* Samples per second if `by_frequency`. */
    uint64_t sample_type;
    uint64_t read_format;
    uint64_t disabled : 1, inherit : 1, : 2;
    uint64_t exclude_user : 1, exclude_kernel : 1, : 1, exclude_idle : 1;
    uint64_t mmap : 1, comm : 1, by_frequency : 1, : 1, enable_on_exec : 1, task : 1, : 1;
    uint64_t precise_ip : 2, : 1, sample_id_all : 1, : 3, exclude_callchain_user : 1, : 13;
    uint64_t remove_on_exec : 1, : 27; /* Linux 5.13 and later. */
    uint32_t wakeup_events;
    uint32_t breakpoint_type;
    uint64_t config1;
    uint64_t config2;
    uint64_t branch_sample_type;
    uint64_t register_mask;
    uint32_t stack_bytes;
    uint32_t clock;
} MtPerfAttr;

_Static_assert(sizeof(MtPerfAttr) == 96, "PERF_ATTR_SIZE_VER3");

#define MT_PERF_IOCTL_ENABLE _IO('$', 0)
#define MT_PERF_IOCTL_DISABLE _IO('$', 1)
#define MT_PERF_IOCTL_SET_OUTPUT _IO('$', 5)

/* Where the first page of a buffer has its two 64-bit positions. */
enum { MT_PERF_HEAD_OFFSET = 1024, MT_PERF_TAIL_OFFSET = 1032 };

typedef struct {
    uint32_t type;
    uint16_t misc;
    uint16_t size;
} MtPerfHeader;

enum {
    MT_PERF_MMAP = 1,
    MT_PERF_LOST = 2,
    MT_PERF_COMM = 3,
    MT_PERF_EXIT = 4,
    MT_PERF_THROTTLE = 5,
    MT_PERF_FORK = 7,
    MT_PERF_SAMPLE = 9,
};

enum { MT_MISC_MODE = 7, MT_MISC_USER = 2, MT_MISC_EXEC = 1 << 13 };

/* It follows a sample's IP, and ends every other record. */
typedef struct {
    uint32_t pid;
    uint32_t tid;
    uint64_t time_ns;
    uint64_t id;
} MtPerfIdentity;

/* In a call chain, these say whose addresses follow. */
#define MT_CHAIN_KERNEL ((uint64_t)-128)
#define MT_CHAIN_USER ((uint64_t)-512)
#define MT_CHAIN_FIRST_CONTEXT ((uint64_t)-4095)

enum { MT_REGISTERS_NONE = 0, MT_REGISTERS_32 = 1 };
