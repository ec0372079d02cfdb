#include "common/maps.h"

#include "common/text.h"

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t file; /* Stands for device and inode; 0 for anonymous memory. */
    bool readable;
    bool executable;
    char *path;
} Line;

static bool read_field(const char **text, unsigned base, char separator, uint64_t *out)
{
    return mt_text_read_number(text, base, out) && *(*text)++ == separator;
}

/* start-end rwxp offset major:minor inode path */
static bool parse_line(char *line, Line *out)
{
    const char *text = line;
    if (!read_field(&text, 16, '-', &out->start) || !read_field(&text, 16, ' ', &out->end) ||
        strnlen(text, 5) < 5)
        return false;
    out->readable = text[0] == 'r';
    out->executable = text[2] == 'x';
    text += 5;

    uint64_t file[3];
    if (!read_field(&text, 16, ' ', &out->offset) || !read_field(&text, 16, ':', &file[0]) ||
        !read_field(&text, 16, ' ', &file[1]) || !mt_text_read_number(&text, 10, &file[2]))
        return false;
    out->file = file[2] ? mt_hash_bytes(0, file, sizeof file) : 0;
    while (*text == ' ')
        text++;
    out->path = line + (text - line);
    return true;
}

static void drop_deleted_suffix(char *path)
{
    static const char suffix[] = " (deleted)";
    size_t length = strlen(path);
    if (length >= sizeof suffix && strcmp(&path[length - (sizeof suffix - 1)], suffix) == 0)
        path[length - (sizeof suffix - 1)] = '\0';
}

static void take_line(MtMapsSearch *search)
{
    Line line;
    if (!parse_line(search->line, &line))
        return;
    MtMapping *found = &search->found;
    if (line.file && line.offset == 0 && line.readable) {
        search->header_file = line.file;
        found->header_start = line.start;
        found->header_end = line.end;
    }
    if (search->address >= line.end)
        return;

    search->done = true;
    if (search->address < line.start || !line.readable || !line.executable)
        return;
    found->start = line.start;
    found->end = line.end;
    if (line.file != search->header_file)
        found->header_start = found->header_end = 0;
    drop_deleted_suffix(line.path);
    mt_text_copy(found->path, sizeof found->path, line.path);
}

void mt_maps_search_start(MtMapsSearch *search, uint64_t address)
{
    memset(search, 0, sizeof *search);
    search->address = address;
}

void mt_maps_search_feed(MtMapsSearch *search, const char *text, size_t size)
{
    for (size_t i = 0; i < size && !search->done; i++) {
        if (text[i] == '\n') {
            search->line[search->line_bytes] = '\0';
            search->line_bytes = 0;
            take_line(search);
        } else if (search->line_bytes < sizeof search->line - 1) {
            search->line[search->line_bytes++] = text[i];
        }
    }
}
