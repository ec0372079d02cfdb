#include "viewer/report/json.h"

#include "viewer/base/text.h"

enum { MAX_FRAMES = 128 };

void mv_json_set_number(JsonObject *object, const char *name, guint64 value)
{
    json_object_set_int_member(object, name, (gint64)MIN(value, G_MAXINT64));
}

void mv_json_set_number_or_null(JsonObject *object, const char *name, gboolean is_known,
                                guint64 value)
{
    if (is_known)
        mv_json_set_number(object, name, value);
    else
        json_object_set_null_member(object, name);
}

void mv_json_set_seconds(JsonObject *object, const char *name, guint64 ticks)
{
    json_object_set_double_member(object, name, (double)ticks / MT_TICKS_PER_SECOND);
}

void mv_json_set_text_or_null(JsonObject *object, const char *name, const char *text)
{
    if (text)
        json_object_set_string_member(object, name, text);
    else
        json_object_set_null_member(object, name);
}

void mv_json_set_printable(JsonObject *object, const char *name, const char *text)
{
    g_autofree char *printable = mv_make_printable(text);
    json_object_set_string_member(object, name, printable);
}

void mv_json_set_stack(JsonObject *object, guint32 node, const MvFrameFilter *frame_filter)
{
    JsonArray *array = mv_json_set_array(object, "stack");
    g_autoptr(GArray) stack = mv_frame_filter_stack(frame_filter, node);
    if (stack->len > MAX_FRAMES) {
        static const MvFrame cut = { .name = "[cut]", .module = "" };
        g_array_append_vals(g_array_set_size(stack, MAX_FRAMES), &(MvStackFrame){ .frame = &cut },
                            1);
    }
    for (guint i = 0; i < stack->len; i++) {
        const MvStackFrame *entry = &g_array_index(stack, MvStackFrame, i);
        JsonObject *item = mv_json_add_object(array);
        json_object_set_string_member(item, "function", entry->frame->name);
        json_object_set_string_member(item, "module", entry->frame->module);
        mv_json_set_text_or_null(item, "file", entry->frame->file);
        mv_json_set_number_or_null(item, "line", entry->frame->line != 0, entry->frame->line);
        json_object_set_boolean_member(item, "inlined", entry->frame->is_inlined);
        json_object_set_boolean_member(item, "guessed", entry->is_guessed);
    }
}

JsonArray *mv_json_set_array(JsonObject *object, const char *name)
{
    JsonArray *array = json_array_new();
    json_object_set_array_member(object, name, array);
    return array;
}

JsonObject *mv_json_set_object(JsonObject *object, const char *name)
{
    JsonObject *member = json_object_new();
    json_object_set_object_member(object, name, member);
    return member;
}

JsonObject *mv_json_add_object(JsonArray *array)
{
    JsonObject *object = json_object_new();
    json_array_add_object_element(array, object);
    return object;
}

static char *format_object(JsonObject *object, MvJsonLayout layout)
{
    g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), object);
    return json_to_string(root, layout == MV_JSON_INDENTED);
}

static void write_text(const char *text, const char *newline, FILE *out)
{
    for (; *text; text++) {
        if (*text == '\x1f') /* JSON-GLib 1.6 lets it through, which JSON forbids. */
            fputs("\\u001f", out);
        else if (*text == '\n')
            fputs(newline, out);
        else
            putc_unlocked(*text, out);
    }
}

void mv_json_write(JsonObject *document, FILE *out)
{
    g_autofree char *text = format_object(document, MV_JSON_INDENTED);
    write_text(text, "\n", out);
    putc('\n', out);
}

MvJsonStream mv_json_stream_begin(JsonObject *head, const char *array_name, MvJsonLayout layout,
                                  FILE *out)
{
    g_autofree char *text = format_object(head, layout);
    *strrchr(text, '}') = '\0';
    write_text(g_strchomp(text), "\n", out);
    fprintf(out, layout == MV_JSON_INDENTED ? ",\n  \"%s\" : [" : ",\"%s\":[", array_name);
    return (MvJsonStream){ out, layout, FALSE };
}

/* Each item starts a line, in either layout. */
static void start_item(MvJsonStream *self)
{
    fputs(self->has_items ? "," : "", self->out);
    fputs(self->layout == MV_JSON_INDENTED ? "\n    " : "\n", self->out);
    self->has_items = TRUE;
}

MvJsonStream mv_json_stream_begin_item(MvJsonStream *self, JsonObject *head, const char *array_name)
{
    start_item(self);
    return mv_json_stream_begin(head, array_name, self->layout, self->out);
}

static void add_item(MvJsonStream *self, JsonNode *item)
{
    g_autofree char *text = json_to_string(item, self->layout == MV_JSON_INDENTED);
    start_item(self);
    write_text(text, "\n    ", self->out);
}

void mv_json_stream_add_object(MvJsonStream *self, JsonObject *item)
{
    g_autoptr(JsonNode) node = json_node_init_object(json_node_alloc(), item);
    add_item(self, node);
}

void mv_json_stream_add_array(MvJsonStream *self, JsonArray *item)
{
    g_autoptr(JsonNode) node = json_node_init_array(json_node_alloc(), item);
    add_item(self, node);
}

void mv_json_stream_end(MvJsonStream *self, JsonObject *tail)
{
    gboolean is_indented = self->layout == MV_JSON_INDENTED;
    fputs(is_indented ? "\n  ]" : "\n]", self->out);
    if (tail) {
        g_autofree char *text = format_object(tail, self->layout);
        text[0] = ','; /* In place of its opening brace. */
        write_text(text, "\n", self->out);
    } else {
        fputs(is_indented ? "\n}" : "}", self->out);
    }
    putc('\n', self->out);
}
