/* What a capture says about perf events. Samples stay in the file, and are read again for a range.
 * Strings are valid UTF-8, and live as long as the capture. */
#pragma once

#include "common/perf-format.h"

#include <glib.h>

/* From the event's record, and its latest counter. */
typedef struct {
    guint32 id;
    const char *name;
    const char *source;
    const char *unit;
    const char *field;
    const char *remark;
    guint64 target; /* MtPerfTarget */
    guint64 pid;
    guint64 flags;
    guint64 hz;
    guint64 period;
    double scale;
    guint64 key_form; /* MtKeyForm */
    guint64 start_tick;
    guint64 end_tick;

    guint64 count;
    guint64 enabled_ns;
    guint64 running_ns;
    guint64 lost_samples;
    guint64 throttles;
    guint64 last_number; /* Of a sample, as the sample log counts them. An old collector gives 0. */
} MvPerfInfo;

/* A field that each of an event's samples has in the sample log. */
typedef struct {
    guint64 form; /* MtKeyForm */
    const char *name;
} MvField;

/* A point on the curve of a running total. */
typedef struct {
    guint64 tick;
    guint64 value;
} MvPoint;

typedef struct {
    MvPerfInfo info;
    /* A GArray of MvPoint for each MvProcess that has samples, and the count's under NULL. */
    GHashTable *histories;
    GArray *fields; /* MvField */
} MvPerfEvent;

typedef struct {
    guint64 number;
    const char *text;
} MvKey;

typedef struct {
    guint64 offset;
    guint64 first_tick;
    guint64 last_tick;
    guint32 row_count; /* Up to any damage. */
} MvSampleChunk;

/* A row of samples, or what totals added to a site. */
typedef struct {
    guint64 tick;
    guint32 process; /* An index. */
    guint32 site;
    guint64 count;
    guint64 weight;
} MvSampleRow;

/* A symbol that the device has sent, for code that has no file. */
typedef struct {
    guint32 module;
    guint64 address;
    guint64 size;
    const char *name;
    const char *owner; /* A loadable kernel module, or empty. */
} MvSentSymbol;

typedef struct {
    GPtrArray *events; /* MvPerfEvent by id, or NULL. */
    GArray *keys;      /* MvKey, by id. */
    GArray *chunks;    /* MvSampleChunk */
    GArray *changes;   /* MvSampleRow, from totals. */
    GArray *logs;      /* The offset of each chunk of the sample log, as guint64. */
    guint64 last_tick; /* Of any sample. */
    guint32 kernel_module;
    gboolean lacks_kernel_base;

    GMutex symbols_lock;
    GTree *symbols;
} MvPerf;

MvPerf *mv_perf_new(void);
void mv_perf_free(MvPerf *self);

/* Returns NULL if there is none. */
MvPerfEvent *mv_perf_get_event(const MvPerf *self, guint64 id);
MvPerfEvent *mv_perf_add_event(MvPerf *self, guint32 id);

/* Any thread may call these. A symbol can come up to a second after the nodes that need it. */
gboolean mv_perf_find_symbol(MvPerf *self, guint32 module, guint64 address, MvSentSymbol *out);
guint mv_perf_count_symbols(MvPerf *self);
void mv_perf_add_symbol(MvPerf *self, const MvSentSymbol *symbol);

static inline gboolean mv_perf_is_clock(const MvPerfInfo *info)
{
    return g_str_equal(info->unit, "ns");
}

static inline gboolean mv_perf_has_samples(const MvPerfInfo *info)
{
    return !(info->flags & (MT_PERF_FLAG_COUNTS_ONLY | MT_PERF_FLAG_REFUSED));
}
