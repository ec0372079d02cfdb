/* The numbers of the stream format, which docs/stream-format.md explains.
 * A released number never changes its meaning; new ones are added at the end. */
#pragma once

#define MT_STREAM_MAGIC "\x89MTRACE\n"

enum {
    MT_STREAM_MAGIC_BYTES = 8,
    MT_STREAM_HEADER_BYTES = 9,
    MT_STREAM_VERSION = 1,
    MT_DEFAULT_PORT = 7734,
    MT_TICKS_PER_SECOND = 1000,
};

enum {
    MT_MAX_CHUNK_BYTES = 1 << 20,
    MT_MAX_REQUEST_BYTES = 1024,
    MT_MAX_STRING_BYTES = 4096,
    MT_MAX_KEY_BYTES = 128,
    MT_MAX_BUILD_ID_BYTES = 64,
    MT_MAX_STACK_DEPTH = 4096, /* Frames; markers come on top. */
    MT_MAX_SITES = 1 << 24,    /* In one process. */
    MT_MAX_THREADS = 1 << 16,  /* In one process. */
};

typedef enum {
    MT_CHUNK_RECORDS = 1,
    MT_CHUNK_NODES = 2,
    MT_CHUNK_SITES = 3,
    MT_CHUNK_EVENTS = 4,
    MT_CHUNK_TOTALS = 5,
    MT_CHUNK_END = 6,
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

    /* Requests, from a viewer. */
    MT_RECORD_HELLO = 64,
    MT_RECORD_FINISH = 65,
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
};
enum { MT_LOAD_PROCESS = 1, MT_LOAD_MODULE, MT_LOAD_BIAS };
enum { MT_THREAD_PROCESS = 1, MT_THREAD_ID, MT_THREAD_TID, MT_THREAD_NAME, MT_THREAD_COUNT };
enum {
    MT_SAMPLE_PROCESS = 1,
    MT_SAMPLE_TICK,
    MT_SAMPLE_HEAP_BYTES,
    MT_SAMPLE_HEAP_MAX_BYTES,
    MT_SAMPLE_MAPPED_BYTES,
    MT_SAMPLE_RSS_BYTES,
};
enum { MT_GAP_TICK = 1 };
enum { MT_SYNC_TICK = 1 };
enum { MT_CLOCK_TICK = 1 };
enum { MT_NOTICE_TICK = 1, MT_NOTICE_TEXT };
enum { MT_MARK_PROCESS = 1, MT_MARK_TICK, MT_MARK_LABEL };
enum { MT_HELLO_KEY = 1 };

typedef enum {
    MT_ORIGIN_START = 0,
    MT_ORIGIN_FORK = 1,
    MT_ORIGIN_EXEC = 2,
} MtOrigin;

enum { MT_PROCESS_FLAG_HIDDEN_ALLOCATOR = 1 << 0 };

typedef enum {
    MT_END_RUNNING = 0,
    MT_END_EXIT = 1,
    MT_END_EXEC = 2,
    MT_END_SIGNAL = 3,
    MT_END_VANISHED = 4,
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
    MT_MARKER_COUNT,
} MtMarker;

typedef enum { MT_SITE_HEAP = 0, MT_SITE_MAPPING = 1, MT_SITE_POOL = 2 } MtSiteKind;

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
