/* Each line of such a file is a letter and then fields, which are hexadecimal numbers or text. */
#include "viewer/input/heaptrack.h"

#include "common/chunk.h"
#include "viewer/base/files.h"
#include "viewer/base/progress.h"
#include "viewer/capture/events.h"
#include "viewer/capture/nodes.h"
#include "viewer/input/address-table.h"
#include "viewer/input/compressed-lines.h"
#include "viewer/input/heap-recorder.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NEWEST_VERSION = 3, SIZED_STRINGS_VERSION = 3, ROOT_NODE = 1, LINES_PER_REPORT = 1 << 16 };

typedef struct {
    MvChunkWriter chunks;
    MvAddressTable *places;
    MvHeapRecorder *heap;
    guint64 version;
    guint64 pid;
    guint64 page_bytes;
    guint32 node_count;
    guint64 last_allocation;
    gboolean is_complete;
    gboolean is_raw;
} Importer;

static gboolean read_number(const char **text, guint64 *out)
{
    const char *next = *text;
    if (*next++ != ' ' || !g_ascii_isxdigit(*next))
        return FALSE;
    guint64 value = 0;
    for (; g_ascii_isxdigit(*next); next++) {
        if (value >> 60)
            return FALSE;
        value = value << 4 | (*next <= '9' ? *next - '0' : (*next | ' ') - 'a' + 10);
    }
    *text = next;
    *out = value;
    return TRUE;
}

static gboolean read_version(const char *line, guint64 *version)
{
    guint64 release;
    *version = 0;
    return line && *line++ == 'v' && read_number(&line, &release) &&
           (!*line || (read_number(&line, version) && !*line));
}

gboolean mv_heaptrack_detect(int fd)
{
    g_autoptr(MvCompressedLines) lines = mv_compressed_lines_new(fd);
    guint64 version;
    return read_version(mv_compressed_lines_next(lines, NULL), &version);
}

static void write_segment(Importer *self)
{
    MtWriter *out = mv_chunk_writer_queue(&self->chunks, MV_QUEUE_DEFINITIONS);
    mt_record_begin(out, MT_RECORD_SEGMENT);
    mt_record_number(out, MT_SEGMENT_COLLECTOR, 1);
    mt_record_number(out, MT_SEGMENT_TICK, 1);
    mt_record_string(out, MT_SEGMENT_WRITER, "heaptrack");
    mt_record_end(out);
    mt_record_begin(out, MT_RECORD_SYNC);
    mt_record_number(out, MT_SYNC_TICK, 1);
    mt_record_end(out);
}

static void write_process(Importer *self, const char *command)
{
    g_autofree char *words = g_strndup(command, MT_MAX_STRING_BYTES);
    gsize length = strlen(words);
    g_strdelimit(words, " ", '\0');
    g_autofree char *name = g_path_get_basename(*words ? words : "heaptrack");
    MtWriter *out = mv_chunk_writer_queue(&self->chunks, MV_QUEUE_DEFINITIONS);
    mt_record_begin(out, MT_RECORD_PROCESS);
    mt_record_number(out, MT_PROCESS_SERIAL, MV_IMPORTED_SERIAL);
    mt_record_number(out, MT_PROCESS_PID, self->pid);
    mt_record_number(out, MT_PROCESS_START_TICK, 1);
    mt_record_string(out, MT_PROCESS_NAME, name);
    mt_record_string(out, MT_PROCESS_EXECUTABLE, words);
    mt_record_bytes(out, MT_PROCESS_COMMAND, words, length);
    mt_record_string(out, MT_PROCESS_ARCH, "unknown");
    mt_record_end(out);
    mt_record_begin(out, MT_RECORD_THREAD);
    mt_record_number(out, MT_THREAD_PROCESS, MV_IMPORTED_SERIAL);
    mt_record_number(out, MT_THREAD_TID, self->pid);
    mt_record_string(out, MT_THREAD_NAME, name);
    mt_record_number(out, MT_THREAD_COUNT, 1);
    mt_record_end(out);
}

static void write_notice(Importer *self, guint64 line_number, const char *cause)
{
    g_autofree char *text = g_strdup_printf(_("heaptrack’s file is left out from line %lu on: %s"),
                                            (gulong)line_number, cause);
    MtWriter *out = mv_chunk_writer_queue(&self->chunks, MV_QUEUE_STATES);
    mt_record_begin(out, MT_RECORD_NOTICE);
    mt_record_number(out, MT_NOTICE_TICK, mv_heap_recorder_tick(self->heap));
    mt_record_string(out, MT_NOTICE_TEXT, text);
    mt_record_end(out);
}

static void write_node(Importer *self, guint32 parent, guint32 module, MtHow how, guint64 address)
{
    MtWriter *out = mv_chunk_writer_queue(&self->chunks, MV_QUEUE_NODES);
    guint32 id = ++self->node_count;
    if (!out->size)
        mt_writer_varint(out, id);
    mt_writer_varint(out, id - parent);
    mt_writer_varint(out, (guint64)module << MT_HOW_BITS | how);
    mt_writer_varint(out, address);
}

static gboolean read_string(Importer *self, const char *fields)
{
    guint64 length;
    return (self->version < SIZED_STRINGS_VERSION || read_number(&fields, &length)) &&
           mv_address_table_add_string(self->places, fields + (*fields == ' '));
}

static gboolean read_place(Importer *self, const char *fields)
{
    guint64 address, module;
    if (!read_number(&fields, &address) || !read_number(&fields, &module) ||
        !mv_address_table_add(self->places, address, module))
        return FALSE;
    for (guint64 function; read_number(&fields, &function);) {
        guint64 file = 0, line = 0;
        if (read_number(&fields, &file))
            read_number(&fields, &line);
        if (!mv_address_table_add_frame(self->places, function, file, line))
            return FALSE;
    }
    return TRUE;
}

/* Trace n becomes node n + 1, so trace 0, which is none, is the root. */
static gboolean read_trace(Importer *self, const char *fields)
{
    guint64 number, parent;
    if (!read_number(&fields, &number) || !read_number(&fields, &parent) ||
        parent >= self->node_count || self->node_count + 1 == MV_MAX_NODES)
        return FALSE;
    const MvImportedAddress *place =
        number ? mv_address_table_get(self->places, number) : &(MvImportedAddress){ 0 };
    if (place)
        write_node(self, parent + ROOT_NODE, place->module, MT_HOW_LIBUNWIND, place->address);
    return place != NULL;
}

/* As heaptrack counts it: a free is temporary if it directly follows an allocation of its shape. */
static gboolean read_free(Importer *self, guint64 shape)
{
    gboolean is_temporary = shape == self->last_allocation;
    self->last_allocation = 0;
    return mv_heap_recorder_release(self->heap, shape, is_temporary);
}

static gboolean read_numbers(Importer *self, char letter, const char *fields)
{
    guint64 first, second;
    if (!read_number(&fields, &first))
        return FALSE;
    switch (letter) {
    case '+':
        self->last_allocation = first;
        return mv_heap_recorder_allocate(self->heap, first);
    case '-':
        return read_free(self, first);
    case 'a':
        return read_number(&fields, &second) && second < self->node_count &&
               mv_heap_recorder_add_shape(self->heap, first, second ? second + ROOT_NODE : 0);
    case 'c':
        if (first < MV_MAX_TICK)
            mv_heap_recorder_advance(self->heap, first + 1);
        return first < MV_MAX_TICK;
    case 'R':
        mv_heap_recorder_set_rss(self->heap, first * self->page_bytes);
        return TRUE;
    default:
        self->page_bytes = first;
        return TRUE;
    }
}

static gboolean read_line(Importer *self, const char *line)
{
    switch (*line) {
    case '+':
    case '-':
    case 'a':
    case 'c':
    case 'I':
    case 'R':
        return read_numbers(self, *line, line + 1);
    case 's':
        return read_string(self, line + 1);
    case 'i':
        return read_place(self, line + 1);
    case 't':
        return read_trace(self, line + 1);
    case 'X':
        write_process(self, line + 1 + (line[1] == ' '));
        return TRUE;
    case 'm':
    case 'x':
        self->is_raw = TRUE;
        return FALSE;
    default:
        self->is_complete |= g_str_has_prefix(line, "# ips:");
        return TRUE;
    }
}

static gboolean refuse(GError **error, const char *path, const char *cause)
{
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, _("Could not read “%s”: %s"), path,
                cause);
    return FALSE;
}

static gboolean read_lines(Importer *self, int fd, const char *path, GError **error)
{
    g_autoptr(MvCompressedLines) lines = mv_compressed_lines_new(fd);
    if (!read_version(mv_compressed_lines_next(lines, NULL), &self->version) || !self->version ||
        self->version > NEWEST_VERSION)
        return refuse(error, path, _("only versions 1 to 3 of heaptrack’s format are known"));
    g_autoptr(MvProgress) progress = mv_progress_begin(_("Converting %s"), path);
    struct stat status = { 0 };
    fstat(fd, &status);
    g_autoptr(GError) damage = NULL;
    guint64 number = 2;
    const char *line;
    for (; (line = mv_compressed_lines_next(lines, &damage)) && read_line(self, line) &&
           !self->chunks.failure;
         number++) {
        if (number % LINES_PER_REPORT == 0)
            mv_progress_set(progress, mv_compressed_lines_offset(lines), status.st_size);
    }
    if (self->is_raw)
        return refuse(error, path,
                      _("it is heaptrack’s raw data; pass it through heaptrack_interpret"));
    if (line || damage) {
        write_notice(self, number,
                     damage ? damage->message : _("it is damaged, or passes a limit"));
        self->is_complete = FALSE;
    }
    mv_heap_recorder_finish(self->heap, self->is_complete);
    mv_chunk_writer_flush(&self->chunks);
    if (self->is_complete)
        mv_chunk_writer_write_end(&self->chunks);
    return TRUE;
}

/* The names must come first, but are known last. */
static gboolean assemble(Importer *self, int fd)
{
    guint8 header[MT_STREAM_HEADER_BYTES];
    MtWriter writer = mt_writer(header, sizeof header);
    mt_stream_write_header(&writer);
    errno = self->chunks.failure;
    if (errno || !mv_write_all(fd, header, writer.size) ||
        !mv_address_table_write_names(self->places, fd))
        return FALSE;
    gssize count;
    for (off_t offset = 0; (count = sendfile(fd, self->chunks.fd, &offset, G_MAXINT32)) > 0;) {
    }
    return count == 0;
}

/* The file does not have it, but heaptrack puts it in the name. */
static guint64 guess_pid(const char *path)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("\\.([1-9][0-9]{0,6})(\\.gz|\\.zst)?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *digits =
        g_regex_match(pattern, path, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return digits ? g_ascii_strtoull(digits, NULL, 10) : 1;
}

int mv_heaptrack_convert(int fd, const char *path, GError **error)
{
    int body_fd = mv_create_scratch_file(NULL, error);
    if (body_fd < 0)
        return -1;
    Importer self = { .pid = guess_pid(path) };
    mv_chunk_writer_init(&self.chunks, body_fd);
    self.places = mv_address_table_new(&self.chunks);
    self.heap = mv_heap_recorder_new(&self.chunks);
    write_segment(&self);
    write_process(&self, "");
    write_node(&self, 0, 0, MT_HOW_MARKER, MT_MARKER_ENTRY);

    int capture_fd = read_lines(&self, fd, path, error) ? mv_create_scratch_file(NULL, error) : -1;
    if (capture_fd >= 0 && !assemble(&self, capture_fd)) {
        mv_set_file_error(error, _("Could not convert “%s”: %s"), path);
        close(capture_fd);
        capture_fd = -1;
    }
    mv_heap_recorder_free(self.heap);
    mv_address_table_free(self.places);
    mv_chunk_writer_clear(&self.chunks);
    close(body_fd);
    return capture_fd;
}
