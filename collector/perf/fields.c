#include "collector/perf/fields.h"

#include "collector/perf/support.h"
#include "common/text.h"

#include <stdio.h>

/* A line such as "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:1;", taken apart. */
typedef struct {
    char text[MT_SPEC_BYTES];
    const char *type;
    const char *name;
    const char *bound; /* What follows the "[" of an array, or NULL. */
    MtPerfField field;
} Line;

uint16_t mt_perf_format_number(const char *format, const char *label)
{
    uint64_t number = 0;
    const char *text = strstr(format, label);
    if (text) {
        text += strlen(label);
        mt_text_read_number(&text, 10, &number);
    }
    return (uint16_t)number;
}

static bool parse_line(Line *line)
{
    char *rest = line->text;
    char *type = strsep(&rest, ";");
    if (!rest || strncmp(type, "\tfield:", 7) != 0)
        return false;
    char *bracket = rest[-2] == ']' ? strrchr(type, '[') : NULL;
    if (bracket)
        *bracket++ = '\0';
    char *name = strrchr(type, ' ');
    if (!name)
        return false;
    *name++ = '\0';
    line->type = type;
    line->name = name;
    line->bound = bracket;
    line->field = (MtPerfField){ .offset = mt_perf_format_number(rest, "offset:"),
                                 .size = mt_perf_format_number(rest, "size:"),
                                 .place = strstr(type, "__data_loc")  ? MT_FIELD_FROM_START
                                          : strstr(type, "__rel_loc") ? MT_FIELD_FROM_FIELD
                                                                      : MT_FIELD_INLINE,
                                 .is_signed = mt_perf_format_number(rest, "signed:") };
    return true;
}

static bool next_line(const char **format, Line *out)
{
    while (**format) {
        int length = (int)strcspn(*format, "\n");
        snprintf(out->text, sizeof out->text, "%.*s", length, *format);
        *format += length + ((*format)[length] == '\n');
        if (parse_line(out))
            return true;
    }
    return false;
}

static bool holds_code_address(const char *name)
{
    static const char *const names[] = { "__probe_ip", "__probe_func", "__probe_ret_ip",
                                         "call_site",  "caller",       "function" };
    for (size_t i = 0; i < MT_COUNT(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

static bool is_word(uint64_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

/* Whatever is neither a number nor a text becomes a list, of bytes if need be. */
static void choose_form(const MtPerfSpec *spec, Line *line)
{
    MtPerfField *field = &line->field;
    bool is_array = line->bound || field->place != MT_FIELD_INLINE;
    if (is_array && strstr(line->type, "char") && !strstr(line->type, "unsigned") &&
        (line->bound || field->size == 4)) {
        field->form = MT_KEY_TEXT;
    } else if (is_array || !is_word(field->size)) {
        uint16_t count = line->bound ? mt_perf_format_number(line->bound, "") : 0;
        field->form = MT_KEY_LIST;
        field->item_bytes = count && is_word(field->size / count) ? field->size / count : 1;
    } else if (strncmp(spec->base, "raw_syscalls:", 13) == 0 && strcmp(line->name, "id") == 0) {
        field->form = MT_KEY_SYSCALL;
    } else if (spec->probe != MT_PROBE_USER && holds_code_address(line->name)) {
        field->form = MT_KEY_KERNEL_ADDRESS;
    } else {
        field->form = field->is_signed ? MT_KEY_SIGNED : MT_KEY_UNSIGNED;
    }
}

static bool is_probed_function(const char *name)
{
    return strcmp(name, "__probe_ip") == 0 || strcmp(name, "__probe_func") == 0;
}

const char *mt_perf_field_find(const char *format, const MtPerfSpec *spec, MtPerfField *out)
{
    char names[MT_SPEC_BYTES] = "";
    MtWriter others = mt_writer(names, sizeof names);
    bool wants_function = spec->probe != MT_PROBE_USER && strcmp(spec->field, "function") == 0;
    for (Line line; next_line(&format, &line);) {
        if (strcmp(line.name, spec->field) != 0 &&
            !(wants_function && is_probed_function(line.name))) {
            if (strncmp(line.name, "common_", 7) != 0)
                mt_text_join(&others, others.size ? ", " : "", line.name, NULL);
            continue;
        }
        choose_form(spec, &line);
        *out = line.field;
        if (out->form == MT_KEY_LIST)
            return mt_perf_problem("the field %s is an array", line.name);
        if (spec->is_histogram && out->form == MT_KEY_TEXT)
            return mt_perf_problem("the field %s is text: use by=", line.name);
        out->form = spec->is_histogram ? MT_KEY_BUCKET : out->form;
        return NULL;
    }
    return mt_perf_problem("it has no field %s; it has %s", spec->field, *names ? names : "none");
}

/* Whether it is a pointer, or the kernel's own print format has "NAME=0x" or "NAME: 0x". */
static bool is_shown_in_hex(const char *format, const Line *line)
{
    size_t length = strlen(line->name);
    for (const char *text = format; length && (text = strstr(text, line->name)); text += length) {
        if (text > format && strchr(" \"(", text[-1]) &&
            (strncmp(text + length, "=0x", 3) == 0 || strncmp(text + length, ": 0x", 4) == 0))
            return true;
    }
    return strchr(line->type, '*');
}

/* Returns NULL for a field that tells the user nothing new. */
static const char *shown_name(const MtPerfSpec *spec, const char *name)
{
    if (spec->probe == MT_PROBE_KERNEL && is_probed_function(name))
        return strpbrk(spec->base, "*?") ? "function" : NULL;
    if (spec->probe == MT_PROBE_KERNEL && strcmp(name, "__probe_ret_ip") == 0)
        return "caller";
    return strncmp(name, "common_", 7) == 0 || strncmp(name, "__probe_", 8) == 0 ? NULL : name;
}

void mt_perf_fields_read(const char *format, const MtPerfSpec *spec, MtPerfFields *out)
{
    *out = (MtPerfFields){ 0 };
    MtWriter description = mt_writer(out->description, sizeof out->description);
    const char *rest = format;
    for (Line line; !out->are_cut && next_line(&rest, &line);) {
        choose_form(spec, &line);
        if (spec->probe == MT_PROBE_USER && line.field.form == MT_KEY_UNSIGNED &&
            strcmp(line.name, "__probe_func") == 0)
            out->function = line.field;
        if (line.field.form == MT_KEY_UNSIGNED && strcmp(line.name, MT_LINK_FIELD) == 0)
            out->link = line.field;
        const char *name = shown_name(spec, line.name);
        if (!name)
            continue;
        if (line.field.form == MT_KEY_UNSIGNED && is_shown_in_hex(format, &line))
            line.field.form = MT_KEY_HEX;
        mt_writer_varint(&description, line.field.form);
        mt_perf_write_string(&description, name);
        if (!(out->are_cut = description.overflowed || out->count == MT_PERF_MAX_FIELDS)) {
            out->all[out->count++] = line.field;
            out->description_bytes = (uint16_t)description.size;
        }
    }
}

static MtCursor part_of(MtCursor raw, size_t offset, size_t size)
{
    mt_cursor_take(&raw, offset);
    return raw.failed ? raw : mt_cursor_take(&raw, size);
}

uint64_t mt_perf_field_number(MtCursor bytes, bool is_signed)
{
    size_t size = mt_cursor_left(&bytes);
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes.next[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? i : size - 1 - i];
    uint64_t sign = is_signed && size ? 1ULL << (8 * size - 1) : 0;
    return (value ^ sign) - sign;
}

MtCursor mt_perf_field_bytes(const MtPerfField *field, MtCursor raw)
{
    MtCursor bytes = part_of(raw, field->offset, field->size);
    if (field->place == MT_FIELD_INLINE || bytes.failed)
        return bytes;
    uint32_t location = (uint32_t)mt_perf_field_number(bytes, false);
    size_t origin = field->place == MT_FIELD_FROM_FIELD ? field->offset + field->size : 0;
    return part_of(raw, origin + (location & 0xffff), location >> 16);
}

MtCursor mt_perf_field_text(MtCursor bytes)
{
    size_t size = mt_cursor_left(&bytes);
    return size ? mt_cursor(bytes.next, strnlen((const char *)bytes.next, size)) : mt_cursor("", 0);
}
