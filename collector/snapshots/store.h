/* The snapshots in the state folder, named RUN-NUMBER-REASON[-PROCESS].memtrace. The names order
 * them, since a device's clock may start in 1970 at every boot. */
#pragma once

#include "collector/stream/stream.h"

enum { MT_MAX_STORED = 48, MT_STORED_NAME_BYTES = 80, MT_SNAPSHOTS_IN_SPACE = 5 };

/* What is worth least comes first, and goes first when room is needed. */
typedef enum {
    MT_STORED_TIMER,
    MT_STORED_EARLY_DEATH,
    MT_STORED_SHUTDOWN,
    MT_STORED_DUMP,
    MT_STORED_LOW_MEMORY,
    MT_STORED_DEATH,
} MtStoredKind;

typedef struct {
    char name[MT_STORED_NAME_BYTES];
    uint32_t run;
    uint32_t number;
    MtStoredKind kind;
    uint64_t bytes;
    uint64_t wall_ms;
} MtStored;

typedef struct {
    MtStored items[MT_MAX_STORED]; /* Oldest first. */
    unsigned count;
} MtStoredList;

void mt_store_list(MtStoredList *out);

static inline uint32_t mt_store_next_run(const MtStoredList *list)
{
    return list->count ? list->items[list->count - 1].run + 1 : 1;
}

/* Returns a descriptor or a negative errno. */
int mt_store_open(const char *name);

/* Writes a record for each snapshot that is there or has gone. `before` may be NULL. */
void mt_store_describe(MtEncoder *encoder, const MtStoredList *before, const MtStoredList *now);

typedef struct {
    uint32_t run; /* 0 until the first is saved. */
    MtStoredKind kind;
    char subject[32];
    uint64_t space_bytes;
} MtStoreOrder;

/* Writes a snapshot, syncs it, and only then gives it its name. Sets `order->run`, and returns the
 * size or a negative errno. It blocks for as long as the flash takes. */
int64_t mt_store_save(const MtStream *stream, MtStoreOrder *order);
