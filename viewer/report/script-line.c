#include "viewer/report/script-line.h"

#include "viewer/analysis/frames/frame-display.h"
#include "viewer/analysis/frames/own-frame.h"
#include "viewer/analysis/query/perf-events.h"
#include "viewer/base/text.h"

typedef struct {
    guint64 number; /* For a text, 0 if the kernel could not read it. */
    MtCursor bytes; /* A text, or the varints of a list. */
} Value;

static gboolean read_value(MtCursor *input, guint64 form, Value *out)
{
    gboolean is_signed = form == MT_KEY_SIGNED || form == MT_KEY_SYSCALL;
    out->number = is_signed ? (guint64)mt_cursor_signed(input) : mt_cursor_varint(input);
    out->bytes = *input;
    if (form == MT_KEY_TEXT && out->number)
        mt_cursor_take(input, out->number - 1);
    for (guint64 left = out->number; form == MT_KEY_LIST && left && !input->failed; left--)
        mt_cursor_varint(input);
    out->bytes.end = input->next;
    return !input->failed && form <= MT_KEY_LIST;
}

/* With `is_quoted`, no text can seem to end early. */
static void write_text(MtCursor bytes, gboolean is_quoted, FILE *out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *next = (const char *)bytes.next, *end = (const char *)bytes.end; next < end;) {
        gboolean is_valid = g_unichar_validate(g_utf8_get_char_validated(next, end - next));
        gssize length = is_valid ? g_utf8_next_char(next) - next : 1;
        if (is_quoted && (*next == '"' || *next == '\\'))
            g_string_append_c(text, '\\');
        if (is_valid)
            g_string_append_len(text, next, length);
        else
            g_string_append_printf(text, "\\x%02x", (guint8)*next);
        next += length;
    }
    g_autofree char *printable = mv_make_printable(text->str);
    fprintf(out, is_quoted ? "\"%s\"" : "%s", printable);
}

static void write_name(const char *name, FILE *out)
{
    write_text(mt_cursor(name, strlen(name)), FALSE, out);
}

static void write_value(const MvScriptLine *line, guint64 form, Value value, FILE *out)
{
    if (form == MT_KEY_TEXT && value.number) {
        write_text(value.bytes, TRUE, out);
    } else if (form == MT_KEY_TEXT) {
        fputs("[unreadable]", out);
    } else if (form == MT_KEY_LIST) {
        fputc('{', out);
        for (const char *comma = ""; mt_cursor_left(&value.bytes); comma = ",")
            fprintf(out, "%s0x%" G_GINT64_MODIFIER "x", comma, mt_cursor_varint(&value.bytes));
        fputc('}', out);
    } else {
        g_autofree char *text = mv_describe_number(line->capture, form, value.number, line->arch);
        fputs(text, out);
    }
}

static void write_fields(const MvScriptLine *line, const MvLogRow *row, FILE *out)
{
    MtCursor input = row->values;
    Value value;
    for (guint i = 0; i < row->event->fields->len; i++) {
        const MvField *field = &g_array_index(row->event->fields, MvField, i);
        if (!read_value(&input, field->form, &value))
            break;
        fputs(i ? " " : "  ", out);
        write_name(field->name, out);
        fputc('=', out);
        write_value(line, field->form, value, out);
    }
}

static void write_frame(const GArray *stack, guint index, gboolean has_place, FILE *out)
{
    const MvStackFrame *entry = &g_array_index(stack, MvStackFrame, index);
    g_autofree char *name = mv_brief_function(entry->frame->name);
    fprintf(out, "%s%s", name, entry->is_guessed ? "?" : "");
    g_autofree char *file = entry->frame->file ? g_path_get_basename(entry->frame->file) : NULL;
    if (has_place && file && entry->frame->line)
        fprintf(out, " (%s:%u)", file, entry->frame->line);
}

static gboolean is_programs(const MvCapture *capture, const GArray *stack, guint index)
{
    const MvFrame *frame = g_array_index(stack, MvStackFrame, index).frame;
    return frame->module_id && frame->module_id != capture->perf->kernel_module &&
           !mv_frame_is_foreign(frame);
}

/* The function, its caller, and the program's own code if that is further out. */
static void write_callers(const MvCapture *capture, const GArray *stack, FILE *out)
{
    guint own = 0;
    while (own < stack->len && !is_programs(capture, stack, own))
        own++;
    guint last = own > 1 && own < stack->len ? own : MIN(stack->len - 1, 1);
    for (guint i = 0; i <= last; i = i && i < last ? last : i + 1) {
        fputs(!i ? "  " : i <= 2 ? " ← " : " ← … ← ", out);
        write_frame(stack, i, i == last, out);
    }
}

void mv_write_script_line(const MvScriptLine *line, const MvLogRow *row, FILE *out)
{
    fprintf(out, "%4" G_GUINT64_FORMAT ".%06u  ", line->time_us / G_USEC_PER_SEC,
            (guint)(line->time_us % G_USEC_PER_SEC));
    write_text(row->program, FALSE, out);
    fprintf(out, "[%" G_GUINT64_FORMAT "]", row->pid);
    if (row->tid != row->pid) {
        fputc('/', out);
        write_text(row->thread, FALSE, out);
        fprintf(out, "[%" G_GUINT64_FORMAT "]", row->tid);
    }
    fputs("  ", out);
    write_name(row->event->info.name, out);
    write_fields(line, row, out);

    guint32 leaf = mv_resolver_leaf(line->resolver, row->node);
    g_autoptr(GArray) stack = leaf ? mv_resolver_stack(line->resolver, leaf) : NULL;
    if (stack && stack->len && !line->has_whole_stack)
        write_callers(line->capture, stack, out);
    for (guint i = 0; stack && line->has_whole_stack && i < stack->len; i++) {
        fputs("\n        ", out);
        write_frame(stack, i, TRUE, out);
    }
    fputc('\n', out);
}

static gboolean has_name(const MvCapture *capture, guint64 address)
{
    MvSentSymbol symbol;
    return mv_perf_find_symbol(capture->perf, capture->perf->kernel_module, address, &symbol);
}

gboolean mv_script_line_lacks_name(const MvCapture *capture, const MvLogRow *row)
{
    if (!capture->perf->kernel_module || capture->perf->lacks_kernel_base)
        return FALSE;
    MtCursor input = row->values;
    Value value;
    for (guint i = 0; i < row->event->fields->len; i++) {
        guint64 form = g_array_index(row->event->fields, MvField, i).form;
        if (read_value(&input, form, &value) && form == MT_KEY_KERNEL_ADDRESS && value.number &&
            !has_name(capture, value.number))
            return TRUE;
    }
    for (const MvNode *node = mv_nodes_get(capture->nodes, row->node);
         node->module == capture->perf->kernel_module && node->parent;
         node = mv_nodes_get(capture->nodes, node->parent)) {
        if (!has_name(capture, node->address - (node->how != MT_HOW_INTERRUPTED)))
            return TRUE;
    }
    return FALSE;
}
