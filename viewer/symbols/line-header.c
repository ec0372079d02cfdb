#include "viewer/symbols/line-header.h"

#include <dwarf.h>

#define LENGTH_IS_64_BITS 0xffffffffu

typedef struct {
    const MvLineSections *sections;
    MtCursor cursor;
    guint offset_bytes;
} Reader;

static guint64 read_fixed(Reader *reader, guint bytes)
{
    return mv_cursor_fixed(&reader->cursor, bytes, reader->sections->is_big_endian);
}

static const char *read_string_in(Reader *reader, MtCursor strings)
{
    mt_cursor_take(&strings, read_fixed(reader, reader->offset_bytes));
    const char *string = mv_cursor_string(&strings);
    if (strings.failed)
        mt_cursor_fail(&reader->cursor);
    return string;
}

/* Sets `text` or `number`, as the form has it. */
static void read_form(Reader *reader, guint64 form, const char **text, guint64 *number)
{
    switch (form) {
    case DW_FORM_string:
        *text = mv_cursor_string(&reader->cursor);
        break;
    case DW_FORM_line_strp:
        *text = read_string_in(reader, reader->sections->line_strings);
        break;
    case DW_FORM_strp:
        *text = read_string_in(reader, reader->sections->strings);
        break;
    case DW_FORM_udata:
        *number = mt_cursor_varint(&reader->cursor);
        break;
    case DW_FORM_data1:
        *number = read_fixed(reader, 1);
        break;
    case DW_FORM_data2:
        *number = read_fixed(reader, 2);
        break;
    case DW_FORM_data4:
        *number = read_fixed(reader, 4);
        break;
    case DW_FORM_data8:
        *number = read_fixed(reader, 8);
        break;
    case DW_FORM_data16:
        mt_cursor_take(&reader->cursor, 16);
        break;
    case DW_FORM_block:
        mt_cursor_take(&reader->cursor, mt_cursor_varint(&reader->cursor));
        break;
    default:
        mt_cursor_fail(&reader->cursor);
    }
}

/* Version 5 lists folders and files alike: a description of the fields, and then the entries. */
static void read_entries(Reader *reader, GArray *out)
{
    guint field_count = mv_cursor_byte(&reader->cursor);
    const MtCursor description = reader->cursor;
    for (guint i = 0; i < 2 * field_count; i++)
        mt_cursor_varint(&reader->cursor);
    guint64 count = mt_cursor_varint(&reader->cursor);
    if (count > mt_cursor_left(&reader->cursor))
        mt_cursor_fail(&reader->cursor);
    for (; count > 0 && !reader->cursor.failed; count--) {
        MvLineFile entry = { 0 };
        MtCursor fields = description;
        for (guint i = 0; i < field_count; i++) {
            guint64 content = mt_cursor_varint(&fields), number = 0;
            const char *text = NULL;
            read_form(reader, mt_cursor_varint(&fields), &text, &number);
            if (content == DW_LNCT_path)
                entry.name = text;
            else if (content == DW_LNCT_directory_index)
                entry.folder = number;
        }
        g_array_append_val(out, entry);
    }
}

static void read_files(Reader *reader, MvLineHeader *out)
{
    g_autoptr(GArray) folders = g_array_new(FALSE, FALSE, sizeof(MvLineFile));
    read_entries(reader, folders);
    for (guint i = 0; i < folders->len; i++) {
        const char *name = g_array_index(folders, MvLineFile, i).name;
        g_ptr_array_add(out->folders, (gpointer)(name ? name : ""));
    }
    read_entries(reader, out->files);
}

/* Before version 5, both lists count from 1 and end with an empty name. */
static void read_old_files(MtCursor *cursor, const char *compiled_in, MvLineHeader *out)
{
    g_ptr_array_add(out->folders, (gpointer)(compiled_in ? compiled_in : ""));
    for (const char *name; *(name = mv_cursor_string(cursor));)
        g_ptr_array_add(out->folders, (gpointer)name);
    g_array_set_size(out->files, 1);
    for (MvLineFile file; *(file.name = mv_cursor_string(cursor));) {
        file.folder = mt_cursor_varint(cursor);
        mt_cursor_varint(cursor); /* Time */
        mt_cursor_varint(cursor); /* Size */
        g_array_append_val(out->files, file);
    }
}

static void read_parameters(MtCursor *cursor, guint version, MvLineHeader *out)
{
    out->instruction_bytes = mv_cursor_byte(cursor);
    if (version >= 4)
        mv_cursor_byte(cursor); /* Operations in a VLIW instruction */
    mv_cursor_byte(cursor);     /* Whether rows start as statements */
    out->line_base = (gint8)mv_cursor_byte(cursor);
    out->line_range = mv_cursor_byte(cursor);
    out->opcode_base = mv_cursor_byte(cursor);
    if (out->line_range == 0 || out->opcode_base == 0)
        mt_cursor_fail(cursor);
    else
        out->operand_counts = mt_cursor_take(cursor, out->opcode_base - 1).next;
}

gboolean mv_line_header_read(const MvLineSections *sections, guint64 offset,
                             const char *compiled_in, MvLineHeader *out)
{
    *out = (MvLineHeader){
        .folders = g_ptr_array_new(),
        .files = g_array_new(FALSE, TRUE, sizeof(MvLineFile)),
    };
    Reader reader = { sections, sections->lines, 4 };
    mt_cursor_take(&reader.cursor, offset);
    guint64 length = read_fixed(&reader, 4);
    if (length == LENGTH_IS_64_BITS) {
        reader.offset_bytes = 8;
        length = read_fixed(&reader, 8);
    }
    reader.cursor = mt_cursor_take(&reader.cursor, length);
    guint version = read_fixed(&reader, 2);
    if (version < 2 || version > 5)
        return FALSE;
    if (version == 5)
        mt_cursor_take(&reader.cursor, 2); /* The sizes of addresses and segment selectors */
    guint64 header_bytes = read_fixed(&reader, reader.offset_bytes);
    out->program = reader.cursor;
    reader.cursor = mt_cursor_take(&out->program, header_bytes);

    read_parameters(&reader.cursor, version, out);
    if (version == 5)
        read_files(&reader, out);
    else
        read_old_files(&reader.cursor, compiled_in, out);
    return !reader.cursor.failed;
}

void mv_line_header_clear(MvLineHeader *self)
{
    g_ptr_array_unref(self->folders);
    g_array_unref(self->files);
}

/* The path of one header is spelled differently depending on which file included it. This
 * normalizes it. */
static char *tidy(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (GStrv part = parts; *part; part++) {
        if (!**part || g_str_equal(*part, "."))
            continue;
        if (g_str_equal(*part, "..") && kept->len && !g_str_equal(kept->pdata[kept->len - 1], ".."))
            g_ptr_array_remove_index(kept, kept->len - 1);
        else
            g_ptr_array_add(kept, *part);
    }
    if (*path == '/')
        g_ptr_array_insert(kept, 0, "");
    g_ptr_array_add(kept, NULL);
    return g_strjoinv("/", (GStrv)kept->pdata);
}

char *mv_line_header_dup_path(const MvLineHeader *self, guint64 file)
{
    if (file >= self->files->len)
        return NULL;
    const MvLineFile *entry = &g_array_index(self->files, MvLineFile, file);
    if (!entry->name)
        return NULL;
    if (*entry->name == '/' || entry->folder >= self->folders->len)
        return tidy(entry->name);
    const char *folder = self->folders->pdata[entry->folder];
    const char *base = entry->folder == 0 || *folder == '/' ? "" : self->folders->pdata[0];
    g_autofree char *path = g_build_filename(base, folder, entry->name, NULL);
    return tidy(path);
}
