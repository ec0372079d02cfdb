#include "collector/snapshots/store.h"

#include "collector/base/autoclose.h"
#include "collector/base/state-folder.h"
#include "collector/snapshots/content.h"
#include "collector/snapshots/module-list.h"
#include "common/record.h"
#include "common/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#define SUFFIX ".memtrace"
#define DRAFT "draft"

/* Two runs and a draft always fit. */
enum { MAX_IN_RUN = 8, SNAPSHOTS_IN_RUN_SPACE = 2, MAX_KEPT = MT_MAX_STORED - MAX_IN_RUN };

static const struct {
    const char *word;
    MtReason reason;
} kinds[] = {
    [MT_STORED_TIMER] = { "timer", MT_REASON_TIMER },
    [MT_STORED_EARLY_DEATH] = { "early-death", MT_REASON_DEATH },
    [MT_STORED_SHUTDOWN] = { "shutdown", MT_REASON_SHUTDOWN },
    [MT_STORED_DUMP] = { "dump", MT_REASON_DUMP },
    [MT_STORED_LOW_MEMORY] = { "low", MT_REASON_LOW_MEMORY },
    [MT_STORED_DEATH] = { "death", MT_REASON_DEATH },
};

/* `*subject` is what follows the reason. */
static bool parse_name(const char *name, MtStored *out, MtCursor *subject)
{
    uint64_t run;
    uint64_t number;
    size_t length = strlen(name);
    const char *text = name;
    if (length >= sizeof out->name || !mt_text_read_number(&text, 10, &run) || *text++ != '-' ||
        !mt_text_read_number(&text, 10, &number) || *text++ != '-' || run >= INT32_MAX ||
        number >= INT32_MAX || strlen(text) < strlen(SUFFIX))
        return false;
    const char *end = &name[length - strlen(SUFFIX)];
    *out = (MtStored){ .run = (uint32_t)run, .number = (uint32_t)number };
    mt_text_copy(out->name, sizeof out->name, name);
    for (MtStoredKind kind = 0; kind <= MT_STORED_DEATH; kind++) {
        size_t word_bytes = strlen(kinds[kind].word);
        if (strcmp(end, SUFFIX) == 0 && strncmp(text, kinds[kind].word, word_bytes) == 0) {
            text += word_bytes + (text[word_bytes] == '-');
            *subject = mt_cursor(text, (size_t)(end - text));
            out->kind = kind;
            return true;
        }
    }
    return false;
}

static bool is_older(const MtStored *first, const MtStored *second)
{
    return first->run != second->run ? first->run < second->run : first->number < second->number;
}

static void remove_at(MtStoredList *list, unsigned position)
{
    list->count--;
    memmove(&list->items[position], &list->items[position + 1],
            (list->count - position) * sizeof *list->items);
}

static void insert(MtStoredList *list, const MtStored *stored)
{
    if (list->count == MT_MAX_STORED && is_older(stored, &list->items[0]))
        return;
    if (list->count == MT_MAX_STORED)
        remove_at(list, 0);
    unsigned position = list->count++;
    for (; position && is_older(stored, &list->items[position - 1]); position--)
        list->items[position] = list->items[position - 1];
    list->items[position] = *stored;
}

void mt_store_list(MtStoredList *out)
{
    out->count = 0;
    mt_autoclose int fd = mt_state_folder_open(false);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (!folder)
        return;
    mt_steal_fd(&fd);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        MtStored stored;
        MtCursor subject;
        struct stat status;
        if (!parse_name(entry->d_name, &stored, &subject) ||
            fstatat(dirfd(folder), stored.name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        stored.bytes = (uint64_t)status.st_size;
        stored.wall_ms = (uint64_t)status.st_mtime * 1000;
        insert(out, &stored);
    }
    closedir(folder);
}

int mt_store_open(const char *name)
{
    MtStored stored;
    MtCursor subject;
    if (strchr(name, '/') || !parse_name(name, &stored, &subject))
        return -ENOENT;
    mt_autoclose int folder = mt_state_folder_open(false);
    int fd = folder < 0 ? -1 : openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    return folder < 0 ? folder : fd < 0 ? -errno : fd;
}

static void describe(MtEncoder *encoder, const MtStored *stored, bool is_there)
{
    MtStored parsed;
    MtCursor subject = { 0 };
    parse_name(stored->name, &parsed, &subject);
    MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_SNAPSHOT);
    mt_record_string(writer, MT_SNAPSHOT_NAME, stored->name);
    mt_record_number(writer, MT_SNAPSHOT_BYTES, is_there ? stored->bytes : 0);
    mt_record_number(writer, MT_SNAPSHOT_WALL_MS, stored->wall_ms);
    mt_record_number(writer, MT_SNAPSHOT_REASON, kinds[stored->kind].reason);
    mt_record_bytes(writer, MT_SNAPSHOT_SUBJECT, subject.next, mt_cursor_left(&subject));
    mt_record_number(writer, MT_SNAPSHOT_RUN, stored->run);
    mt_record_end(writer);
}

void mt_store_describe(MtEncoder *encoder, const MtStoredList *before, const MtStoredList *now)
{
    for (unsigned i = 0; before && i < before->count; i++) {
        unsigned j = 0;
        while (j < now->count && strcmp(now->items[j].name, before->items[i].name) != 0)
            j++;
        if (j == now->count)
            describe(encoder, &before->items[i], false);
    }
    for (unsigned i = 0; i < now->count; i++)
        describe(encoder, &now->items[i], true);
    mt_encoder_flush(encoder);
}

/* Some runs' snapshots, of which the latest `spared` must stay. */
typedef struct {
    uint32_t first_run;
    uint32_t end_run;
    unsigned spared;
} Runs;

typedef struct {
    uint64_t bytes;
    unsigned count;
    const MtStored *least; /* The first to go, or NULL. */
} Survey;

static Survey survey(const MtStoredList *list, Runs runs)
{
    Survey found = { 0 };
    for (unsigned i = list->count; i-- > 0;) {
        const MtStored *stored = &list->items[i];
        if (stored->run < runs.first_run || stored->run >= runs.end_run)
            continue;
        found.bytes += stored->bytes;
        if (++found.count > runs.spared && (!found.least || stored->kind <= found.least->kind))
            found.least = stored;
    }
    return found;
}

static Runs own_run(uint32_t run)
{
    return (Runs){ run, run + 1, 1 };
}

/* All before the previous one. */
static Runs old_runs(const MtStoredList *list, uint32_t run)
{
    uint32_t previous = 0;
    for (unsigned i = 0; i < list->count && list->items[i].run < run; i++)
        previous = list->items[i].run;
    return (Runs){ 0, previous, 0 };
}

static void discard(int folder, MtStoredList *list, const MtStored *stored)
{
    unlinkat(folder, stored->name, 0);
    remove_at(list, (unsigned)(stored - list->items));
}

static void trim(int folder, MtStoredList *list, Runs runs, uint64_t bytes, unsigned count)
{
    for (Survey found; (found = survey(list, runs)).least; discard(folder, list, found.least)) {
        /* A later snapshot of its run has all that a timer's has. */
        bool is_superseded = runs.spared && found.least->kind == MT_STORED_TIMER;
        if (found.bytes <= bytes && found.count <= count && !is_superseded)
            return;
    }
}

static void trim_old_runs(int folder, MtStoredList *list, uint32_t run, uint64_t space_bytes)
{
    Runs old = old_runs(list, run);
    Survey newer = survey(list, (Runs){ old.end_run, UINT32_MAX, 0 });
    trim(folder, list, old, newer.bytes < space_bytes ? space_bytes - newer.bytes : 0,
         newer.count < MAX_KEPT ? MAX_KEPT - newer.count : 0);
}

/* For a full disk. Returns false if all that may go is worth more than what is to be written. */
static bool give_way(int folder, MtStoredList *list, const MtStoreOrder *order)
{
    const MtStored *old = survey(list, old_runs(list, order->run)).least;
    const MtStored *own = survey(list, own_run(order->run)).least;
    const MtStored *least = !old || (own && own->kind < old->kind) ? own : old;
    if (!least || least->kind > order->kind)
        return false;
    discard(folder, list, least);
    return true;
}

static void make_name(const MtStoreOrder *order, const MtStoredList *list, char *out)
{
    uint32_t number = 1;
    for (unsigned i = 0; i < list->count; i++) {
        if (list->items[i].run == order->run)
            number = list->items[i].number + 1;
    }
    char subject[sizeof order->subject];
    for (size_t i = 0; i < sizeof subject; i++) {
        unsigned char letter = (unsigned char)order->subject[i];
        subject[i] = (char)(!letter || isalnum(letter) || strchr("._-", letter) ? letter : '_');
    }
    snprintf(out, MT_STORED_NAME_BYTES, "%04u-%04u-%s%s%s" SUFFIX, order->run, number,
             kinds[order->kind].word, *subject ? "-" : "", subject);
}

static int64_t write_draft(const MtStream *stream, int folder, const MtStoreOrder *order)
{
    unlinkat(folder, DRAFT, 0);
    mt_autoclose int fd = openat(folder, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    int64_t size = mt_content_write(stream, fd, kinds[order->kind].reason,
                                    order->space_bytes / MT_SNAPSHOTS_IN_SPACE);
    if (size >= 0 && fsync(fd) != 0 && errno != EINVAL)
        size = -errno;
    if (size < 0)
        unlinkat(folder, DRAFT, 0);
    return size;
}

int64_t mt_store_save(const MtStream *stream, MtStoreOrder *order)
{
    mt_autoclose int folder = mt_state_folder_open(true);
    if (folder < 0)
        return folder;
    flock(folder, LOCK_EX); /* Several collectors may share it. */
    static MtStoredList list;
    mt_store_list(&list);
    MtStoreOrder own = *order;
    if (!own.run)
        own.run = mt_store_next_run(&list);

    uint64_t limit_bytes = own.space_bytes / MT_SNAPSHOTS_IN_SPACE;
    int64_t size = mt_content_write(stream, -1, kinds[own.kind].reason, limit_bytes);
    if (size < 0)
        return size;
    trim_old_runs(folder, &list, own.run, own.space_bytes - (uint64_t)size);
    do
        size = write_draft(stream, folder, &own);
    while (size == -ENOSPC && give_way(folder, &list, &own));
    char name[MT_STORED_NAME_BYTES];
    make_name(&own, &list, name);
    if (size < 0 || renameat(folder, DRAFT, folder, name) != 0)
        return size < 0 ? size : -errno;
    /* The new name must be on the flash before an old one goes. */
    fsync(folder);
    order->run = own.run;
    mt_store_list(&list);
    trim(folder, &list, own_run(own.run), SNAPSHOTS_IN_RUN_SPACE * limit_bytes, MAX_IN_RUN);
    mt_module_list_update(&stream->sources.model->modules, folder);
    return size;
}
