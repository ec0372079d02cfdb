/* The numbers of the stream format, which docs/internals/stream-format.md explains.
 * A released number never changes its meaning; new ones are added at the end. */
#pragma once

#define MT_STREAM_MAGIC "\x89MTRACE\n"

enum {
    MT_STREAM_MAGIC_BYTES = 8,
    MT_STREAM_HEADER_BYTES = 9,
    MT_STREAM_VERSION = 2,
    MT_DEFAULT_PORT = 7734,
    MT_TICKS_PER_SECOND = 1000,
    MT_GROWTH_MIN_TICKS = 10000, /* A shorter history tells nothing of growth. */
};

enum {
    MT_MAX_CHUNK_BYTES = 1 << 20,
    MT_MAX_REQUEST_BYTES = 1024,
    MT_MAX_STRING_BYTES = 4096,
    MT_MAX_KEY_BYTES = 128,
    MT_MAX_BUILD_ID_BYTES = 64,
    MT_MAX_LABEL_BYTES = 63,
    MT_MAX_PREVIEW_BYTES = 32,
    MT_MAX_PIECE_BYTES = 32 << 10,
    MT_MAX_OPEN_PIECES = 8,    /* Asked for by one viewer, and not yet answered. */
    MT_MAX_STACK_DEPTH = 4096, /* Frames; markers come on top. */
    MT_MAX_SITES = 1 << 24,    /* In one process. */
    MT_MAX_LIMITS = 10,        /* Of one process at one time. */
    MT_MAX_THREADS = 1 << 16,  /* In one process. */
};

typedef enum {
    MT_CHUNK_RECORDS = 1,
    MT_CHUNK_NODES = 2,
    MT_CHUNK_SITES = 3,
    MT_CHUNK_EVENTS = 4,
    MT_CHUNK_TOTALS = 5,
    MT_CHUNK_END = 6,
    MT_CHUNK_FLOORS = 7,
    MT_CHUNK_GENERATIONS = 8,
    MT_CHUNK_LEAKS = 9,
    MT_CHUNK_HEAP_MAP = 10,
    MT_CHUNK_SYSTEM = 11,
    MT_CHUNK_PIECE = 12,
    MT_CHUNK_HISTORY = 13,
    MT_CHUNK_DEATH = 14,
    MT_CHUNK_HOLDERS = 15,
    MT_CHUNK_PINS = 22, /* Those between are in perf-format.h. */
} MtChunkKind;

typedef enum { MT_CODEC_NONE = 0, MT_CODEC_ZSTD = 1 } MtCodec;

typedef enum {
    MT_RECORD_SEGMENT = 1,
    MT_RECORD_MODULE = 2,
    MT_RECORD_PROCESS = 3,
    MT_RECORD_STATE = 4,
    MT_RECORD_LOAD = 5,
    MT_RECORD_THREAD = 6,
    MT_RECORD_SAMPLE = 7,
    MT_RECORD_GAP = 8,
    MT_RECORD_SYNC = 9,
    MT_RECORD_CLOCK = 10,
    MT_RECORD_NOTICE = 11,
    MT_RECORD_MARK = 12,
    MT_RECORD_SCAN = 13,
    MT_RECORD_RESIDENCY = 14,
    MT_RECORD_SNAPSHOT = 15,
    MT_RECORD_LIMIT = 16,
    MT_RECORD_ALLOCATOR = 23,

    /* Requests, from a viewer. */
    MT_RECORD_HELLO = 64,
    MT_RECORD_FINISH = 65,
    MT_RECORD_ASK_SCAN = 66,
    MT_RECORD_ASK_MARK = 67,
    MT_RECORD_ASK_PIECE = 68,
    MT_RECORD_ASK_PAUSE = 69, /* Others are in perf-format.h and process-requests.h. */
} MtRecordType;

/* Field numbers, record by record. */
enum {
    MT_SEGMENT_COLLECTOR = 1,
    MT_SEGMENT_TICK,
    MT_SEGMENT_WALL_MS,
    MT_SEGMENT_HOST,
    MT_SEGMENT_KERNEL,
    MT_SEGMENT_RAM_BYTES,
    MT_SEGMENT_WRITER,
    MT_SEGMENT_OS,
    MT_SEGMENT_REASON,
    MT_SEGMENT_RUN,
    MT_SEGMENT_ABILITIES,
};
enum {
    MT_MODULE_ID = 1,
    MT_MODULE_PATH,
    MT_MODULE_BUILD_ID,
    MT_MODULE_SEGMENTS,
    MT_MODULE_FINGERPRINT,
    MT_MODULE_ARCH,
};
enum {
    MT_PROCESS_SERIAL = 1,
    MT_PROCESS_PID,
    MT_PROCESS_PARENT,
    MT_PROCESS_ORIGIN,
    MT_PROCESS_START_TICK,
    MT_PROCESS_NAME,
    MT_PROCESS_EXECUTABLE,
    MT_PROCESS_COMMAND,
    MT_PROCESS_ARCH,
    MT_PROCESS_POINTER_BYTES,
    MT_PROCESS_PAGE_BYTES,
    MT_PROCESS_FLAGS,
    MT_PROCESS_SAMPLE_BYTES,
    MT_PROCESS_FOLDED,
    MT_PROCESS_CAPPED_TICK,
    MT_PROCESS_UNSCANNED,
};
enum {
    MT_STATE_PROCESS = 1,
    MT_STATE_TICK,
    MT_STATE_PEAK_BYTES,
    MT_STATE_PEAK_TICK,
    MT_STATE_LOST_EVENTS,
    MT_STATE_UNMATCHED_FREES,
    MT_STATE_FAILED_CALLS,
    MT_STATE_UNTRACED_CHILDREN,
    MT_STATE_END,
    MT_STATE_END_CODE,
    MT_STATE_FLAGS,
};
enum { MT_ALLOCATOR_FIELD_PROCESS = 1, MT_ALLOCATOR_FIELD_SITE, MT_ALLOCATOR_FIELD_FUNCTION };
enum { MT_LOAD_PROCESS = 1, MT_LOAD_MODULE, MT_LOAD_BIAS };
enum { MT_THREAD_PROCESS = 1, MT_THREAD_ID, MT_THREAD_TID, MT_THREAD_NAME, MT_THREAD_COUNT };
enum {
    MT_SAMPLE_PROCESS = 1,
    MT_SAMPLE_TICK,
    MT_SAMPLE_HEAP_BYTES,
    MT_SAMPLE_HEAP_MAX_BYTES,
    MT_SAMPLE_MAPPED_BYTES,
    MT_SAMPLE_RSS_BYTES,
    MT_SAMPLE_AVAILABLE_BYTES,
    MT_SAMPLE_PROFILER_BYTES,
    MT_SAMPLE_DESCRIPTORS,
    MT_SAMPLE_THREADS,
    MT_SAMPLE_CHARGED_BYTES,
};
enum {
    MT_LIMIT_FIELD_PROCESS = 1,
    MT_LIMIT_FIELD_TICK,
    MT_LIMIT_FIELD_KIND,
    MT_LIMIT_FIELD_GROUP,
    MT_LIMIT_FIELD_MOST,
    MT_LIMIT_FIELD_ROOM,
    MT_LIMIT_FIELD_PROFILER_BYTES,
};
enum { MT_GAP_TICK = 1 };
enum { MT_SYNC_TICK = 1 };
enum { MT_CLOCK_TICK = 1 };
enum { MT_NOTICE_TICK = 1, MT_NOTICE_TEXT };
enum { MT_MARK_PROCESS = 1, MT_MARK_TICK, MT_MARK_LABEL, MT_MARK_TOTAL };
enum {
    MT_SCAN_PROCESS = 1,
    MT_SCAN_ID,
    MT_SCAN_TICK,
    MT_SCAN_CAUSE,
    MT_SCAN_REFUSAL,
    MT_SCAN_PAUSE_US,
    MT_SCAN_BLOCKS,
    MT_SCAN_ROOT_BYTES,
    MT_SCAN_FLAGS,
    MT_SCAN_HOLDERS_FLAGS,
    MT_SCAN_HOLDERS_TICK,
    MT_SCAN_UNPLACED_BYTES,
    MT_SCAN_SHORTFALL,
};
enum {
    MT_RESIDENCY_PROCESS = 1,
    MT_RESIDENCY_ID,
    MT_RESIDENCY_TICK,
    MT_RESIDENCY_RSS_BYTES,
    MT_RESIDENCY_HEAP_BYTES,
    MT_RESIDENCY_BLOCKS,
    MT_RESIDENCY_OVERHEAD,
    MT_RESIDENCY_FREE,
    MT_RESIDENCY_MAPPINGS,
    MT_RESIDENCY_STACKS,
    MT_RESIDENCY_FILES,
    MT_RESIDENCY_PROFILER,
    MT_RESIDENCY_OTHER,
};
enum {
    MT_SNAPSHOT_NAME = 1,
    MT_SNAPSHOT_BYTES,
    MT_SNAPSHOT_WALL_MS,
    MT_SNAPSHOT_REASON,
    MT_SNAPSHOT_SUBJECT,
    MT_SNAPSHOT_RUN,
};
enum { MT_HELLO_KEY = 1 };
enum { MT_ASK_SCAN_PROCESS = 1 };
enum { MT_ASK_MARK_LABEL = 1 };
enum {
    MT_ASK_PIECE_ID = 1,
    MT_ASK_PIECE_MODULE,
    MT_ASK_PIECE_SNAPSHOT,
    MT_ASK_PIECE_OFFSET,
    MT_ASK_PIECE_PATH,
    MT_ASK_PIECE_PID,
    MT_ASK_PIECE_RESULT,
};
enum { MT_ASK_PAUSE_PROCESS = 1, MT_ASK_PAUSE_IS_PAUSED };

/* The columns of an interval in a history chunk. Each MtMeasure has one, from the last of these on.
 */
enum {
    MT_INTERVAL_TICKS,
    MT_INTERVAL_WORK,
    MT_INTERVAL_LOW_BYTES,
    MT_INTERVAL_SITES,
    MT_INTERVAL_MEASURES
};

/* The depth of a series in a history chunk that stands for one site. */
enum { MT_WHOLE_STACK = 255 };

/* Why a snapshot was taken. */
typedef enum {
    MT_REASON_NONE = 0,
    MT_REASON_TIMER = 1,
    MT_REASON_LOW_MEMORY = 2,
    MT_REASON_DEATH = 3,
    MT_REASON_DUMP = 4,
    MT_REASON_SHUTDOWN = 5,
} MtReason;

/* What a row of a system chunk measures. */
typedef enum {
    MT_SERIES_PROCESS = 0,
    MT_SERIES_AVAILABLE = 1,
    MT_SERIES_PAGE_CACHE = 2,
    MT_SERIES_SLAB = 3,
    MT_SERIES_TMPFS = 4,
    MT_SERIES_ANONYMOUS = 5,
    MT_SERIES_KERNEL = 6,
    MT_SERIES_SWAP = 7,
    MT_SERIES_PROFILER = 8,
    MT_SERIES_COUNT,
} MtSeriesKind;

enum { MT_STATE_FLAG_OUT_OF_MEMORY = 1 << 0, MT_STATE_FLAG_PAUSED = 1 << 1 };

typedef enum {
    MT_CAUSE_REQUEST = 0,
    MT_CAUSE_TIMER = 1,
    MT_CAUSE_EXIT = 2,
    MT_CAUSE_LOW_MEMORY = 3,
    MT_CAUSE_EXEC = 4,
    MT_CAUSE_STOP = 5,
    MT_CAUSE_GROWTH = 6,
    MT_CAUSE_ATTACH = 7,
} MtScanCause;

enum {
    MT_SCAN_FLAG_THREADS_RAN = 1 << 0,
    MT_SCAN_FLAG_LOWER_BOUND = 1 << 1, /* It did not know every block, so more may be leaked. */
    MT_SCAN_FLAG_ESTIMATE = 1 << 2,    /* Some of its rows are from a sample. */
    MT_SCAN_FLAG_NOT_PAUSED = 1 << 3,  /* Its uncertain blocks are those that it did not reach. */
};

typedef enum { MT_LEAK_DIRECT = 0, MT_LEAK_INDIRECT = 1, MT_LEAK_INTERIOR = 2 } MtLeakClass;

enum {
    MT_HOLDERS_KNOWN = 1 << 0,
    MT_HOLDERS_STOPPED = 1 << 1, /* The search for them ended before the scan did. */
    MT_HOLDERS_RETAINED_LOWER_BOUND = 1 << 2,
    MT_HOLDERS_ESTIMATE = 1 << 3,
    MT_HOLDERS_NO_ROOM = 1 << 4, /* This scan had no memory for them. Any are an earlier one's. */
};

/* How the blocks of a step are held. The first seven are roots. */
typedef enum {
    MT_LINK_VARIABLE = 0,
    MT_LINK_STACK = 1,
    MT_LINK_THREAD_LOCAL = 2,
    MT_LINK_MAPPING = 3,
    MT_LINK_OTHER_MEMORY = 4,
    MT_LINK_KERNEL = 5,
    MT_LINK_UNKNOWN_HEAP = 6,
    MT_LINK_DIRECT = 7,
    MT_LINK_LINKED = 8,
    MT_LINK_PASSED = 9,
} MtLink;

/* The rows of holders and pins chunks. */
typedef enum {
    MT_ROW_STEP = 1,
    MT_ROW_EXAMPLE = 2,
    MT_ROW_ROOT_REFERRER = 3,
    MT_ROW_RETAINED = 4,
    MT_ROW_PIN = 5,
    MT_ROW_REFERRER = 6,
    MT_ROW_RETAINED_PART = 7,
    MT_ROW_CYCLE = 8,
} MtHolderRow;

static inline int mt_holder_row_has_two_sites(unsigned type)
{
    return type == MT_ROW_REFERRER || type == MT_ROW_RETAINED_PART || type == MT_ROW_CYCLE;
}

typedef enum {
    MT_ORIGIN_START = 0,
    MT_ORIGIN_FORK = 1,
    MT_ORIGIN_EXEC = 2,
} MtOrigin;

enum { MT_PROCESS_FLAG_HIDDEN_ALLOCATOR = 1 << 0 };

enum {
    MT_PROCESS_FLAG_GLIBC_MALLOC = 1 << 8,  /* Every block comes from glibc's own malloc. */
    MT_PROCESS_FLAG_UNSEEN_BLOCKS = 1 << 9, /* Some calls to an allocator pass no hook. */
    MT_PROCESS_FLAG_CUT_STACKS = 1 << 10,   /* For lack of room, some kept only inner frames. */
    MT_PROCESS_FLAG_LATE = 1 << 11,         /* What it did and held before its start is unknown. */
    MT_PROCESS_FLAG_ATTACHED = 1 << 12,  /* Tracing began while it, or its parent, was running. */
    MT_PROCESS_FLAG_INSPECTED = 1 << 13, /* It was read once, and never traced. */
    MT_PROCESS_FLAG_NO_GROUPS = 1 << 14, /* The blocks that no hook saw are not known. */
    MT_ALLOCATOR_FLAGS = MT_PROCESS_FLAG_GLIBC_MALLOC | MT_PROCESS_FLAG_UNSEEN_BLOCKS,
};

typedef enum {
    MT_END_RUNNING = 0,
    MT_END_EXIT = 1,
    MT_END_EXEC = 2,
    MT_END_SIGNAL = 3,
    MT_END_VANISHED = 4,
    MT_END_DETACHED = 5, /* It runs on, untraced. */
} MtEnd;

/* How a node's frame was found. */
typedef enum {
    MT_HOW_MARKER = 0,
    MT_HOW_TABLE = 1,
    MT_HOW_CODE = 2,
    MT_HOW_FRAME_POINTER = 3,
    MT_HOW_SCAN = 4,
    MT_HOW_LIBUNWIND = 5,
    MT_HOW_INTERRUPTED = 6,
    MT_HOW_GROUP = 7, /* No frame: a size, as in size-groups.h, or under that a vtable. */
    MT_HOW_BITS = 4,
} MtHow;

/* What a marker node holds in place of an address. */
typedef enum {
    MT_MARKER_ENTRY = 0,
    MT_MARKER_NO_CALLER = 1,
    MT_MARKER_TOO_DEEP = 2,
    MT_MARKER_UNREADABLE = 3,
    MT_MARKER_NOT_RECORDED = 4,
    MT_MARKER_TABLE_FULL = 5,
    MT_MARKER_COUNT, /* Of those that a shim uses. The rest are the roots of groups. */
    MT_MARKER_INSPECTED = 6,
    MT_MARKER_BEFORE_ATTACHING = 7,
    MT_MARKER_PAST_HOOKS = 8,
    MT_MARKER_UNKNOWN,
} MtMarker;

/* common/site-kinds.h says what each kind holds. */
typedef enum {
    MT_SITE_HEAP = 0,
    MT_SITE_MAPPING = 1,
    MT_SITE_POOL = 2,
    MT_SITE_SHARED = 3,
    MT_SITE_BREAK = 4,
    MT_SITE_THREAD_STACK = 5,
    MT_SITE_MAPPING_PAGES = 6,
    MT_SITE_THREAD_STACK_PAGES = 7,
    MT_SITE_MAIN_STACK = 8,
    MT_SITE_THREAD = 9,
    MT_SITE_FILE = 10,
    MT_SITE_SOCKET = 11,
    MT_SITE_PIPE = 12,
    MT_SITE_DMA_BUF = 13,
    MT_SITE_DEVICE = 14,
    MT_SITE_MEMORY_FILE = 15,
    MT_SITE_EVENT_SOURCE = 16,
    MT_SITE_OTHER_DESCRIPTOR = 17,
    MT_SITE_KINDS,
} MtSiteKind;

/* What the kernel says of one process. The profiler's own memory and descriptors are left out. */
typedef enum {
    MT_MEASURE_CHARGED = 0, /* Bytes of anonymous and shared pages, resident or swapped. */
    MT_MEASURE_ADDRESS_SPACE = 1,
    MT_MEASURE_DESCRIPTORS = 2,
    MT_MEASURE_THREADS = 3,
    /* Parts of what is charged. They are known only where the kernel tells about single pages. */
    MT_MEASURE_ALLOCATOR =
        4,                   /* The pages that heap blocks lie in, and the free ones around them. */
    MT_MEASURE_MAPPINGS = 5, /* The program's private mappings, and its own part of the break. */
    MT_MEASURE_THREAD_STACKS = 6,
    MT_MEASURE_MAIN_STACK = 7,
    MT_MEASURE_SHARED = 8,
    MT_MEASURES,
} MtMeasure;

/* What a process can run out of. */
typedef enum {
    MT_LIMIT_RAM = 0, /* The device's. Samples tell of it, so it has no limit record. */
    MT_LIMIT_CGROUP_MEMORY = 1,
    MT_LIMIT_ADDRESS_SPACE = 2,
    MT_LIMIT_DESCRIPTORS = 3,
    MT_LIMIT_THREADS = 4,
    MT_LIMIT_CGROUP_THREADS = 5,
    MT_LIMIT_AREAS = 6, /* Of the memory map. */
    MT_LIMIT_KINDS,
} MtLimitKind;

typedef enum {
    MT_EVENT_ALLOCATE = 0,
    MT_EVENT_FREE = 1,
    MT_EVENT_FREE_TEMPORARY = 2,
    MT_EVENT_FREE_INHERITED = 3,
    MT_EVENT_INHERIT = 4,
    MT_EVENT_TICK = 5,
    MT_EVENT_PROCESS = 6,
    MT_EVENT_WEIGHT = 7,
    MT_EVENT_BITS = 3,
} MtEventType;

/* The columns of a row of totals. */
typedef enum {
    MT_TOTAL_SITE,
    MT_TOTAL_NODE,
    MT_TOTAL_THREAD,
    MT_TOTAL_KIND,
    MT_TOTAL_ALLOCATIONS,
    MT_TOTAL_ALLOCATED_BYTES,
    MT_TOTAL_FREES,
    MT_TOTAL_TEMPORARY,
    MT_TOTAL_LIVE_BYTES,
    MT_TOTAL_LIVE_BLOCKS,
    MT_TOTAL_BYTES_AT_PEAK,
    MT_TOTAL_COLUMNS,
} MtTotalColumn;
