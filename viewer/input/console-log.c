#include "viewer/input/console-log.h"

#include "common/crc32.h"
#include "viewer/input/dump-line.h"
#include "viewer/input/log-lines.h"

#include <glib/gi18n.h>

#define BEGIN_MARK "@memtrace begin "
#define END_MARK "@memtrace end"

/* The kernel's report of an OOM kill has a line for each process. */
enum { MAX_INTRUDING_LINES = 5000, MAX_MENDS = 200000, MAX_DUMPS = 8, MAX_TORN_BYTES = 200 };

/* Lines of the log. */
typedef struct {
    guint64 line;
    guint64 next_damaged; /* The first after it that looks like a part of the dump; 0: none. */
} Place;

typedef struct {
    MvDumpLine data;
    Place place;
} Line;

typedef struct {
    guint64 bytes; /* 0 if its first line is lost. */
    guint32 crc;
    Place place;
    GHashTable *lines; /* By number. */
} Dump;

struct MvConsoleLog {
    MvLogLines splitter;
    GPtrArray *dumps; /* The last is the current one. */
    Place *latest;    /* NULL outside a dump. */
    guint next_number;
    guint64 oversized_line;
    gsize column;    /* Where the device's text starts, after the terminal's own timestamp. */
    GString *head;   /* From the mark of the latest damaged line. */
    GString *joined; /* Since the latest good line, without kernel messages that have a time. */
    guint mends;
};

static void dump_free(gpointer data)
{
    Dump *dump = data;
    g_hash_table_unref(dump->lines);
    g_free(dump);
}

static Dump *current(const MvConsoleLog *self)
{
    return self->dumps->len ? self->dumps->pdata[self->dumps->len - 1] : NULL;
}

static Line *line_at(const Dump *dump, guint number)
{
    return g_hash_table_lookup(dump->lines, GUINT_TO_POINTER(number));
}

static void note_progress(MvConsoleLog *self, Place *place, guint64 line, guint next_number)
{
    *place = (Place){ line, 0 };
    self->latest = place;
    self->next_number = next_number;
    g_string_truncate(self->head, 0);
    g_string_truncate(self->joined, 0);
}

static Dump *begin_dump(MvConsoleLog *self, guint64 bytes, guint32 crc, guint64 line)
{
    Dump *dump = NULL;
    for (guint i = 0; bytes && !dump && i < self->dumps->len; i++) {
        const Dump *earlier = self->dumps->pdata[i];
        if (earlier->bytes == bytes && earlier->crc == crc)
            dump = g_ptr_array_steal_index(self->dumps, i);
    }
    if (!dump) {
        dump = g_new(Dump, 1);
        *dump = (Dump){ bytes, crc, .lines = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    }
    if (self->dumps->len == MAX_DUMPS)
        g_ptr_array_remove_index(self->dumps, 0);
    g_ptr_array_add(self->dumps, dump);
    self->oversized_line = bytes > MV_MAX_DUMP_BYTES ? line : 0;
    note_progress(self, &dump->place, line, 0);
    return dump;
}

static void add_line(MvConsoleLog *self, const MvDumpLine *data, guint64 number)
{
    Dump *dump = current(self);
    Line *line = dump ? line_at(dump, data->number) : NULL;
    if (!dump || (line && (line->data.count != data->count ||
                           memcmp(line->data.bytes, data->bytes, data->count) != 0))) {
        dump = begin_dump(self, 0, 0, number);
        line = NULL;
    }
    if (!line) {
        line = g_new(Line, 1);
        line->data = *data;
        g_hash_table_insert(dump->lines, GUINT_TO_POINTER(data->number), line);
    }
    note_progress(self, &line->place, number, data->number + 1);
}

/* `text` starts with "@". Returns whether it is a sound line of a dump. */
static gboolean take_marked(MvConsoleLog *self, const char *text, guint64 number)
{
    MvDumpLine data;
    if (mv_dump_line_parse(text, &data)) {
        add_line(self, &data, number);
        return TRUE;
    }
    if (g_str_has_prefix(text, END_MARK)) {
        self->latest = NULL;
        return TRUE;
    }
    char *end = NULL;
    guint64 bytes = g_str_has_prefix(text, BEGIN_MARK)
                        ? g_ascii_strtoull(text + strlen(BEGIN_MARK), &end, 10)
                        : 0;
    guint32 crc;
    if (!bytes || *end != ' ' || !mv_dump_parse_crc(end + 1, &crc))
        return FALSE;
    begin_dump(self, bytes, crc, number);
    return TRUE;
}

/* The start of "[   12.345678]" or "<4>[   12.345678]", or else the end of the text. */
static const char *find_kernel_message(const char *text)
{
    for (const char *open = text; (open = strchr(open, '[')); open++) {
        const char *next = open + 1 + strspn(open + 1, " " G_CSET_DIGITS);
        if (*next == '.' && next[1 + strspn(next + 1, G_CSET_DIGITS)] == ']')
            return open - text >= 3 && open[-3] == '<' && open[-1] == '>' ? open - 3 : open;
    }
    return text + strlen(text);
}

/* Any number of kernel messages with a timestamp can be cut out of a line. Other output is removed
 * by trying each way to rejoin the line, which works once per line. */
static void mend(MvConsoleLog *self, const char *text, guint64 number)
{
    const char *own = text + MIN(self->column, strlen(text));
    if (*own == '@' || self->joined->len > MAX_TORN_BYTES)
        g_string_truncate(self->joined, 0);
    g_string_append_len(self->joined, own, find_kernel_message(own) - own);
    if (*self->joined->str == '@' && take_marked(self, self->joined->str, number))
        return;

    g_autofree char *expected = g_strdup_printf(MV_DUMP_LINE_MARK "%u ", self->next_number);
    MvDumpLine data;
    if (mv_dump_line_mend(self->head->str, text, current(self)->bytes, &data) ||
        mv_dump_line_mend(expected, text, current(self)->bytes, &data))
        add_line(self, &data, number);
}

static void take_line(const char *text, guint64 number, gpointer data)
{
    MvConsoleLog *self = data;
    gboolean is_settled = FALSE;
    for (const char *mark = text; (mark = strchr(mark, '@')); mark++) {
        if (take_marked(self, mark, number)) {
            is_settled = TRUE;
            self->column = mark - text;
        } else if (g_str_has_prefix(mark, MV_DUMP_LINE_MARK)) {
            if (!current(self) && g_str_has_prefix(mark, MV_DUMP_LINE_MARK "0 "))
                begin_dump(self, 0, 0, number);
            g_string_assign(self->head, mark);
            if (self->latest && !self->latest->next_damaged)
                self->latest->next_damaged = number;
        }
    }
    if (!is_settled && self->latest && number - self->latest->line <= MAX_INTRUDING_LINES &&
        self->mends < MAX_MENDS) {
        self->mends++;
        mend(self, text, number);
    }
}

MvConsoleLog *mv_console_log_new(void)
{
    MvConsoleLog *self = g_new0(MvConsoleLog, 1);
    self->splitter.take = take_line;
    self->splitter.data = self;
    self->dumps = g_ptr_array_new_with_free_func(dump_free);
    self->head = g_string_new(NULL);
    self->joined = g_string_new(NULL);
    return self;
}

void mv_console_log_free(MvConsoleLog *self)
{
    g_ptr_array_unref(self->dumps);
    g_string_free(self->head, TRUE);
    g_string_free(self->joined, TRUE);
    g_free(self);
}

void mv_console_log_feed(MvConsoleLog *self, const void *bytes, gsize count)
{
    mv_log_lines_feed(&self->splitter, bytes, count);
}

static GBytes *fail_at(const char *format, guint64 line, GError **error)
{
    g_autofree char *number = g_strdup_printf("%" G_GUINT64_FORMAT, line);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, format, number);
    return NULL;
}

static GBytes *fail_after(const Place *place, GError **error)
{
    if (place->next_damaged)
        return fail_at(_("line %s is damaged; dump it again"), place->next_damaged, error);
    return fail_at(_("a part of the dump is missing at line %s; dump it again"), place->line,
                   error);
}

GBytes *mv_console_log_finish(MvConsoleLog *self, GError **error)
{
    mv_log_lines_end(&self->splitter);
    const Dump *dump = current(self);
    if (!dump || (!dump->bytes && g_hash_table_size(dump->lines) == 0))
        return NULL;
    if (self->oversized_line)
        return fail_at(_("the dump at line %s is larger than 64 MiB"), self->oversized_line, error);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    const Place *place = &dump->place;
    for (guint number = 0;
         dump->bytes ? bytes->len < dump->bytes : number < MAX(g_hash_table_size(dump->lines), 1);
         number++) {
        const Line *line = line_at(dump, number);
        if (!line)
            return fail_after(place, error);
        g_byte_array_append(bytes, line->data.bytes, line->data.count);
        place = &line->place;
    }
    /* If the dump's first line is lost, only the capture's own checksums and end chunk can show
     * that it is whole. */
    if (dump->bytes &&
        (bytes->len != dump->bytes || mt_crc32(0, bytes->data, bytes->len) != dump->crc))
        return fail_at(_("the dump does not have the size and checksum that line %s states"),
                       dump->place.line, error);
    return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
}
