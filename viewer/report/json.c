#include "viewer/report/json.h"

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

static char *format_object(JsonObject *object)
{
    g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), object);
    return json_to_string(root, TRUE);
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
    g_autofree char *text = format_object(document);
    write_text(text, "\n", out);
    putc('\n', out);
}

void mv_json_write_head(JsonObject *head, const char *array_name, FILE *out)
{
    g_autofree char *text = format_object(head);
    *strrchr(text, '}') = '\0';
    write_text(g_strchomp(text), "\n", out);
    fprintf(out, ",\n  \"%s\" : [", array_name);
}

void mv_json_write_item(JsonObject *item, guint index, FILE *out)
{
    g_autofree char *text = format_object(item);
    fputs(index ? ",\n    " : "\n    ", out);
    write_text(text, "\n    ", out);
}

void mv_json_write_tail(FILE *out)
{
    fputs("\n  ]\n}\n", out);
}
