#include "common/maps.h"

#include "common/text.h"

static bool read_field(const char **text, unsigned base, char separator, uint64_t *out)
{
    return mt_text_read_number(text, base, out) && *(*text)++ == separator;
}

static bool drop_deleted_suffix(char *line)
{
    static const char suffix[] = " (deleted)";
    size_t length = strlen(line);
    if (length < sizeof suffix || strcmp(&line[length - (sizeof suffix - 1)], suffix) != 0)
        return false;
    line[length - (sizeof suffix - 1)] = '\0';
    return true;
}

/* start-end rwxp offset major:minor inode path */
static bool parse_line(const char *text, MtMapsLine *out)
{
    if (!read_field(&text, 16, '-', &out->start) || !read_field(&text, 16, ' ', &out->end) ||
        out->end <= out->start || strnlen(text, 5) < 5)
        return false;
    out->readable = text[0] == 'r';
    out->writable = text[1] == 'w';
    out->executable = text[2] == 'x';
    out->shared = text[3] == 's';
    text += 5;

    uint64_t file[3];
    if (!read_field(&text, 16, ' ', &out->offset) || !read_field(&text, 16, ':', &file[0]) ||
        !read_field(&text, 16, ' ', &file[1]) || !mt_text_read_number(&text, 10, &file[2]))
        return false;
    /* A System V segment's inode is its id, which can be 0. */
    out->file = file[0] || file[1] || file[2] ? mt_hash_bytes(0, file, sizeof file) : 0;
    while (*text == ' ')
        text++;
    out->path = text;
    return true;
}

bool mt_maps_read_line(MtMapsReader *reader, const char **text, size_t *size, MtMapsLine *out)
{
    while (*size) {
        char next = *(*text)++;
        --*size;
        if (next != '\n') {
            if (reader->size < sizeof reader->text - 1)
                reader->text[reader->size++] = next;
            continue;
        }
        reader->text[reader->size] = '\0';
        reader->size = 0;
        out->is_deleted = drop_deleted_suffix(reader->text);
        if (parse_line(reader->text, out))
            return true;
    }
    return false;
}

static void take_line(MtMapsSearch *search, const MtMapsLine *line)
{
    MtMapping *found = &search->found;
    if (line->file && line->offset == 0 && line->readable) {
        search->header_file = line->file;
        found->header_start = line->start;
        found->header_end = line->end;
    }
    if (search->address >= line->end)
        return;

    search->done = true;
    if (search->address < line->start || !line->readable)
        return;
    mt_text_copy(found->path, sizeof found->path, line->path);
    if (!line->executable)
        return;
    found->start = line->start;
    found->end = line->end;
    if (line->file != search->header_file)
        found->header_start = found->header_end = 0;
}

void mt_maps_search_start(MtMapsSearch *search, uint64_t address)
{
    memset(search, 0, sizeof *search);
    search->address = address;
}

void mt_maps_search_feed(MtMapsSearch *search, const char *text, size_t size)
{
    MtMapsLine line;
    while (!search->done && mt_maps_read_line(&search->reader, &text, &size, &line))
        take_line(search, &line);
}
