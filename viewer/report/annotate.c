#include "viewer/report/annotate.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/frames/disassembly.h"
#include "viewer/base/text.h"
#include "viewer/report/table.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

enum {
    VALUE_COLUMNS = 11,
    CPU_COLUMNS = 8,
    CONTEXT_ROWS = 5,
    TAB_COLUMNS = 8,
    MAX_SOURCE_BYTES = 64 << 20
};

typedef struct {
    const MvResult *result;
    MvResolver *resolver;
    MvMetric metric;
    FILE *out;
} Page;

typedef struct {
    guint64 values[MV_COLUMNS];
} Margin;

static gboolean shows_cpu(const Page *page)
{
    return page->result->cpu && page->metric != MV_METRIC_CPU;
}

static void write_margin(const Page *page, const guint64 *values)
{
    g_autofree char *value = mv_metric_format(page->metric, values[MV_COLUMN_VALUE]);
    g_autofree char *samples = mv_format_count(values[MV_COLUMN_CPU]);
    mv_write_cell(values[MV_COLUMN_VALUE] ? value : "", VALUE_COLUMNS, page->out);
    if (shows_cpu(page))
        mv_write_cell(values[MV_COLUMN_CPU] ? samples : "", CPU_COLUMNS, page->out);
}

static void write_heading(const Page *page, const char *title)
{
    putc('\n', page->out);
    mv_write_cell(mv_result_metric_title(page->result, page->metric), VALUE_COLUMNS, page->out);
    if (shows_cpu(page))
        mv_write_cell(_("Samples"), CPU_COLUMNS, page->out);
    fprintf(page->out, "  %s\n", title);
}

static void add_spot(Margin *margin, const MvHotSpot *spot)
{
    for (MvColumn column = 0; column < MV_COLUMNS; column++)
        margin->values[column] += spot->values[column];
}

static gboolean is_near_cost(const Margin *margins, guint count, guint row)
{
    for (guint i = row - MIN(row, CONTEXT_ROWS); i < MIN(row + CONTEXT_ROWS + 1, count); i++) {
        if (margins[i].values[MV_COLUMN_VALUE] || margins[i].values[MV_COLUMN_CPU])
            return TRUE;
    }
    return FALSE;
}

/* Returns whether to show the row. `last` is the one after the last that showed, or 0. */
static gboolean begin_row(const Page *page, const Margin *margins, guint count, guint row,
                          guint *last)
{
    if (!is_near_cost(margins, count, row))
        return FALSE;
    if (*last && *last != row) {
        write_margin(page, (Margin){ 0 }.values);
        fputs("       …\n", page->out);
    }
    *last = row + 1;
    return TRUE;
}

static char *clean_line(const char *line)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *line; line++) {
        if (*line == '\t')
            g_string_append_printf(text, "%*s", (int)(TAB_COLUMNS - text->len % TAB_COLUMNS), "");
        else
            g_string_append_c(text, *line);
    }
    return mv_make_printable(g_strchomp(text->str));
}

static GStrv read_source(const Page *page, const MvFrame *frame)
{
    g_autofree char *path = frame->line ? mv_resolver_find_source(page->resolver, frame) : NULL;
    g_autofree char *text = NULL;
    GStatBuf status;
    if (!path || g_stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size > MAX_SOURCE_BYTES || !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    return g_strsplit(text, "\n", -1);
}

/* The spots are in one file, by line. Returns FALSE if its source is missing, or too short. */
static gboolean write_source(const Page *page, const MvHotSpot *spots, guint spot_count)
{
    g_auto(GStrv) lines = read_source(page, spots[spot_count - 1].frame);
    guint count = lines ? g_strv_length(lines) : 0;
    count -= count && !*lines[count - 1];
    if (!count || spots[spot_count - 1].frame->line > count)
        return FALSE;
    write_heading(page, spots->frame->file);
    g_autofree Margin *margins = g_new0(Margin, count);
    for (const MvHotSpot *spot = spots; spot < spots + spot_count; spot++) {
        if (spot->frame->line) {
            add_spot(&margins[spot->frame->line - 1], spot);
        } else {
            write_margin(page, spot->values);
            fprintf(page->out, " %6s  %s\n", "", _("(code with no line)"));
        }
    }
    for (guint row = 0, last = 0; row < count; row++) {
        if (!begin_row(page, margins, count, row, &last))
            continue;
        g_autofree char *text = clean_line(lines[row]);
        write_margin(page, margins[row].values);
        fprintf(page->out, " %6u%s%s\n", row + 1, *text ? "  " : "", text);
    }
    return TRUE;
}

static void write_list(const Page *page, const MvHotSpot *spots, guint count, gboolean are_lines)
{
    write_heading(page, are_lines ? _("Line") : _("Address"));
    for (const MvHotSpot *spot = spots; spot < spots + count; spot++) {
        write_margin(page, spot->values);
        if (!are_lines || !spot->frame->line)
            fprintf(page->out, "  %s+0x%" G_GINT64_MODIFIER "x", spot->frame->module,
                    spot->address);
        if (spot->frame->file && spot->frame->line)
            fprintf(page->out, "  %s:%u", spot->frame->file, spot->frame->line);
        putc('\n', page->out);
    }
}

static gboolean write_sources(const Page *page, const GArray *lines)
{
    const MvHotSpot *spots = (const MvHotSpot *)lines->data;
    g_auto(GStrv) any = read_source(page, spots[lines->len - 1].frame);
    for (guint first = 0, end; any && first < lines->len; first = end) {
        for (end = first + 1;
             end < lines->len && spots[end].frame->file == spots[first].frame->file;)
            end++;
        if (!write_source(page, spots + first, end - first))
            write_list(page, spots + first, end - first, TRUE);
    }
    return any != NULL;
}

static void write_instruction(const Page *page, guint32 module, const MvCode *code,
                              const MvInstruction *instruction, const Margin *margin,
                              const MvFrame **place)
{
    MvFrames frames = mv_resolver_frames_at(page->resolver, module,
                                            instruction->address | code->is_compact, FALSE);
    const MvFrame *frame = frames.frames;
    if (frame->line && frame->file &&
        (!*place || frame->line != (*place)->line || frame->file != (*place)->file)) {
        write_margin(page, (Margin){ 0 }.values);
        fprintf(page->out, "  %s:%u\n", frame->file, frame->line);
        *place = frame;
    }
    write_margin(page, margin->values);
    fprintf(page->out, "  %8" G_GINT64_MODIFIER "x  %s", instruction->address, instruction->text);
    frames = instruction->target
                 ? mv_resolver_frames_at(page->resolver, module,
                                         instruction->target | code->is_compact, FALSE)
                 : (MvFrames){ 0 };
    if (frames.count && frames.frames[frames.count - 1].has_symbol) {
        g_autofree char *callee = mv_shorten_function(frames.frames[frames.count - 1].name);
        fprintf(page->out, "  <%s>", callee);
    }
    putc('\n', page->out);
}

/* Writes the code around the first spot, and returns how many spots that has: 0 if it is missing.
 */
static guint write_code(const Page *page, const MvHotSpot *spots, guint spot_count)
{
    const MvModuleInfo *module = mv_capture_get_module(page->result->capture, spots->module);
    MvCode code;
    guint64 inside = spots->address - (spots->is_return_address ? 2 : 0);
    if (!module || !mv_resolver_find_code(page->resolver, spots->module, inside, &code))
        return 0;
    g_autoptr(GBytes) bytes = code.bytes;
    g_autoptr(GArray) instructions = mv_disassemble(&code, module->arch);
    if (!instructions)
        return 0;
    g_autofree Margin *margins = g_new0(Margin, instructions->len);
    guint64 end = code.start + g_bytes_get_size(bytes) + code.is_compact;
    guint count = 0;
    for (; count < spot_count && spots[count].module == spots->module &&
           spots[count].address < end + spots[count].is_return_address;
         count++)
        add_spot(&margins[mv_find_instruction(instructions, module->arch, spots[count].address,
                                              spots[count].is_return_address)],
                 &spots[count]);
    if (!count)
        return 0;
    g_autofree char *path = mv_make_printable(code.path);
    write_heading(page, path);
    const MvFrame *place = NULL;
    for (guint row = 0, last = 0; row < instructions->len; row++) {
        /* An inlined function is a small part of the one that it is in. */
        if (!spots->frame->is_inlined || begin_row(page, margins, instructions->len, row, &last))
            write_instruction(page, spots->module, &code,
                              &g_array_index(instructions, MvInstruction, row), &margins[row],
                              &place);
    }
    return count;
}

static void write_title(const Page *page, const MvAnnotation *function)
{
    const guint64 *values = function->whole.values, *totals = page->result->figures.metrics;
    g_autofree char *name = mv_describe_entry(
        &(MvEntry){ function->frame->name, .frame = function->frame }, MV_BY_FUNCTION);
    g_autofree char *value = mv_metric_format(page->metric, values[MV_COLUMN_VALUE]);
    g_autofree char *share =
        mv_format_share((double)values[MV_COLUMN_VALUE] / (double)MAX(totals[page->metric], 1));
    g_autofree char *cpu =
        mv_format_share((double)values[MV_COLUMN_CPU] / (double)MAX(totals[MV_METRIC_CPU], 1));
    fprintf(page->out, "%s\n", name);
    fprintf(page->out, _("With what it calls: %s %s (%s)"),
            mv_result_metric_title(page->result, page->metric), value, share);
    if (shows_cpu(page))
        fprintf(page->out, _(", and %s of the CPU"), cpu);
    putc('\n', page->out);
}

void mv_write_annotation(const MvResult *result, MvMetric metric, const MvAnnotation *function,
                         gboolean wants_code, FILE *out)
{
    Page page = { result, result->query.resolver, metric, out };
    write_title(&page, function);
    if (!wants_code && write_sources(&page, function->lines))
        return;
    const MvHotSpot *spots = (const MvHotSpot *)function->addresses->data;
    for (guint left = function->addresses->len, count; left; spots += count, left -= count) {
        count = write_code(&page, spots, left);
        if (!count) {
            write_list(&page, spots, left, FALSE);
            fprintf(out, "\n%s\n",
                    _("There is no disassembly: the file with this code is missing, or it is "
                      "MIPS16 or microMIPS."));
            return;
        }
    }
}
