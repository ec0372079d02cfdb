#include "viewer/report/answer-text.h"

#include "viewer/analysis/describe/finding-text.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

/* A finding takes an empty line, its place and its verdict. The count of the rest takes two. */
enum { MAX_FINDINGS = 10, FIXED_LINES = 3, REST_LINES = 2 };

struct MvAnswer {
    const GPtrArray *findings;
    const MvResult *result;
    GPtrArray *texts; /* MvFindingText, for the first findings. */
};

MvAnswer *mv_answer_new(const GPtrArray *findings, const MvResult *result)
{
    MvAnswer *self = g_new(MvAnswer, 1);
    *self = (MvAnswer){ findings, result,
                        g_ptr_array_new_with_free_func((GDestroyNotify)mv_finding_text_free) };
    for (guint i = 0; i < MIN(findings->len, MAX_FINDINGS); i++)
        g_ptr_array_add(self->texts, mv_describe_finding(findings->pdata[i], result));
    return self;
}

void mv_answer_free(MvAnswer *self)
{
    g_ptr_array_unref(self->texts);
    g_free(self);
}

static guint count_essential(const MvFindingText *text)
{
    guint count = 0;
    for (guint i = 0; i < text->details->len; i++)
        count += g_array_index(text->details, MvFindingDetail, i).is_essential;
    return count;
}

static void write_place(const MvAnswer *self, guint index, FILE *out)
{
    const MvFindingText *text = self->texts->pdata[index];
    const MvFrame *frame = ((const MvFinding *)self->findings->pdata[index])->lead->frame;
    fprintf(out, "\n%2u. %s", index + 1, text->subject);
    if (frame && frame->file && frame->line)
        fprintf(out, "  %s:%u", frame->file, frame->line);
    else if (frame && frame->has_symbol)
        fprintf(out, "  (%s)", frame->module);
    if (mv_finding_needs_process(self->findings, index, self->result))
        fprintf(out, _(" in %s"), text->process);
    putc('\n', out);
}

static void write_finding(const MvAnswer *self, guint index, guint extra_lines, FILE *out)
{
    const MvFindingText *text = self->texts->pdata[index];
    char initial[8] = "";
    g_unichar_to_utf8(g_unichar_totitle(g_utf8_get_char(text->verdict)), initial);
    write_place(self, index, out);
    fprintf(out, "    %s%s\n", initial, g_utf8_next_char(text->verdict));
    for (guint i = 0; i < text->details->len; i++) {
        const MvFindingDetail *detail = &g_array_index(text->details, MvFindingDetail, i);
        if (!detail->is_essential && !extra_lines)
            continue;
        extra_lines -= !detail->is_essential;
        fprintf(out, "    %s\n", detail->text);
    }
}

static void write_rest(const GPtrArray *findings, guint first, FILE *out)
{
    guint64 bytes = 0;
    guint count = findings->len - first;
    for (guint i = first; i < findings->len; i++)
        bytes += ((const MvFinding *)findings->pdata[i])->size_bytes;
    g_autofree char *size = mv_format_bytes(bytes);
    if (count)
        fprintf(out,
                ngettext("\n%u more finding, of %s, is not listed; report --json has it.\n",
                         "\n%u more findings, of %s in all, are not listed; report --json has "
                         "them.\n",
                         count),
                count, size);
}

void mv_answer_write(const MvAnswer *self, guint room, FILE *out)
{
    guint count = 0, extra_lines[MAX_FINDINGS] = { 0 };
    for (; count < self->texts->len; count++) {
        guint lines = FIXED_LINES + count_essential(self->texts->pdata[count]);
        if (lines + (count + 1 < self->findings->len ? REST_LINES : 0) > room)
            break;
        room -= lines;
    }
    room -= MIN(room, count < self->findings->len ? REST_LINES : 0);
    for (guint before = 0; room != before;) {
        before = room;
        for (guint i = 0; room && i < count; i++) {
            const MvFindingText *text = self->texts->pdata[i];
            gboolean has_more = count_essential(text) + extra_lines[i] < text->details->len;
            extra_lines[i] += has_more;
            room -= has_more;
        }
    }
    for (guint i = 0; i < count; i++)
        write_finding(self, i, extra_lines[i], out);
    write_rest(self->findings, count, out);
}
