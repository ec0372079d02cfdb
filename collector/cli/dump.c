#include "collector/cli/dump.h"

#include "collector/base/autoclose.h"
#include "collector/base/budget.h"
#include "collector/base/notices.h"
#include "collector/base/state-folder.h"
#include "collector/cli/ask.h"
#include "collector/snapshots/store.h"
#include "common/crc32.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LINE_BYTES = 42, READ_BYTES = 16 << 10, MAX_DUMP_BYTES = 64 << 20 };

typedef MT_ARRAY(uint8_t) Bytes;

static int open_named(const char *name)
{
    int fd = mt_store_open(name);
    if (fd < 0 && (fd = open(name, O_RDONLY | O_CLOEXEC)) < 0)
        mt_notice("cannot read %s: %s", name, strerror(errno));
    return fd;
}

static int open_source(const MtOptions *options)
{
    if (options->operand)
        return open_named(options->operand);
    int fd = mt_ask_for_stream(options);
    if (fd != -ESRCH)
        return fd;
    static MtStoredList list;
    mt_store_list(&list);
    if (!list.count) {
        mt_notice("no collector is running, and there is no snapshot in %s",
                  mt_state_folder_path());
        return -1;
    }
    mt_notice("no collector is running; this is %s", list.items[list.count - 1].name);
    return open_named(list.items[list.count - 1].name);
}

/* Returns what is wrong, or NULL. */
static const char *read_capture(int fd, bool must_be_whole, Bytes *out)
{
    for (ssize_t size = 1; size; out->count += (uint32_t)size) {
        if (out->count > MAX_DUMP_BYTES || !mt_array_reserve(out, out->count + READ_BYTES))
            return "it is larger than 64 MiB or the free memory";
        if ((size = read(fd, &out->items[out->count], READ_BYTES)) < 0)
            return strerror(errno);
    }
    MtCursor input = mt_cursor(out->items, out->count);
    MtChunk chunk = { 0 };
    bool is_capture = mt_stream_read_header(&input) == 0;
    while (is_capture && mt_chunk_read(&input, MT_MAX_CHUNK_BYTES, &chunk) == 0) {
    }
    if (must_be_whole && chunk.kind != MT_CHUNK_END)
        return "the collector could not write it; is MEMTRACE_SNAPSHOT_SPACE too small?";
    return is_capture ? NULL : "it is not a capture";
}

static void print_line(FILE *out, uint32_t number, const uint8_t *bytes, size_t size)
{
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    char line[16 + LINE_BYTES / 3 * 4];
    int length = snprintf(line, sizeof line, "%" PRIu32 " ", number);
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            line[length++] = digits[at + i <= size ? group >> (18 - 6 * i) & 63 : 64];
    }
    fprintf(out, "@mt %.*s %08" PRIx32 "\n", length, line, mt_crc32(0, line, (size_t)length));
}

static void print_as_text(FILE *out, const Bytes *capture)
{
    fprintf(out, "@memtrace begin %" PRIu32 " %08" PRIx32 "\n", capture->count,
            mt_crc32(0, capture->items, capture->count));
    for (uint32_t at = 0; at < capture->count; at += LINE_BYTES)
        print_line(out, at / LINE_BYTES, &capture->items[at],
                   capture->count - at < LINE_BYTES ? capture->count - at : LINE_BYTES);
    fputs("@memtrace end\n", out);
}

static bool write_out(const MtOptions *options, const Bytes *capture)
{
    int fd = options->dump_path ? open(options->dump_path, O_WRONLY | O_CREAT | O_TRUNC, 0600)
                                : STDOUT_FILENO;
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out)
        return false;
    struct stat status;
    if (options->dump_path && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        fchmod(fd, status.st_mode & 0700);
    if (options->dumps_text)
        print_as_text(out, capture);
    else
        fwrite(capture->items, 1, capture->count, out);
    bool has_failed = ferror(out);
    return fclose(out) == 0 && !has_failed;
}

int mt_dump(const MtOptions *options)
{
    if (!options->dumps_text && !options->dump_path && isatty(STDOUT_FILENO)) {
        mt_notice("a snapshot is binary: use -o FILE, or --base64 for a terminal");
        return MT_EXIT_USAGE;
    }
    mt_autoclose int fd = open_source(options);
    if (fd < 0)
        return MT_EXIT_USAGE;
    Bytes capture = { 0 };
    const char *problem = read_capture(fd, !options->operand, &capture);
    bool is_written = !problem && write_out(options, &capture);
    if (problem)
        mt_notice("cannot dump %s: %s", options->operand ? options->operand : "a snapshot",
                  problem);
    else if (!is_written)
        mt_notice("cannot write %s: %s", options->dump_path ? options->dump_path : "the dump",
                  strerror(errno));
    mt_array_clear(&capture);
    return is_written ? EXIT_SUCCESS : MT_EXIT_USAGE;
}
