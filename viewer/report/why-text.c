#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/frames/frame-display.h"
#include "viewer/base/text.h"
#include "viewer/report/why.h"

#include <glib/gi18n.h>

enum { MAX_PATHS = 8, MAX_REFERRERS = 8 };

static void write_place(const MvFrame *frame, FILE *out)
{
    if (frame && frame->file && frame->line)
        fprintf(out, "  %s:%u", frame->file, frame->line);
    fputc('\n', out);
}

static void write_steps(const GArray *steps, FILE *out)
{
    for (guint i = 0; i < steps->len; i++) {
        const MvHolder *step = &g_array_index(steps, MvHolder, i);
        fprintf(out, "    %s %s", i ? "→" : " ", step->text);
        write_place(step->frame, out);
    }
}

static void write_paths(const MvWhy *why, FILE *out)
{
    guint64 rest_bytes = why->bytes;
    for (guint i = 0; i < MIN(why->paths->len, MAX_PATHS); i++) {
        const MvHolderPath *path = &g_array_index(why->paths, MvHolderPath, i);
        g_autofree char *share = mv_format_share(path->share);
        g_autofree char *amount = mv_format_blocks(path->bytes, path->blocks);
        fputs("\n  ", out);
        fprintf(out, _("%s, %s, held through\n"), share, amount);
        write_steps(path->steps, out);
        rest_bytes -= path->bytes;
    }
    g_autofree char *rest = mv_format_bytes(rest_bytes);
    if (rest_bytes) {
        fputs("\n  ", out);
        fprintf(out, _("Another %s is on lighter paths.\n"), rest);
    }
    if (why->referrers->len > 1)
        fprintf(out, "\n  %s\n", _("By what points to them:"));
    for (guint i = 0; why->referrers->len > 1 && i < MIN(why->referrers->len, MAX_REFERRERS); i++) {
        const MvReferrer *referrer = &g_array_index(why->referrers, MvReferrer, i);
        fprintf(out, "      %s", referrer->text);
        write_place(referrer->holder.frame, out);
    }
}

static void write_function(const MvFunctionHolders *function, FILE *out)
{
    g_autofree char *name = mv_brief_function(function->frame->name);
    g_autofree char *process = mv_describe_process(&function->process->info);
    g_autoptr(GPtrArray) lines = mv_function_holders_describe(function);
    fprintf(out, _("%s in %s"), name, process);
    write_place(function->frame, out);
    for (guint i = 0; i < lines->len; i++)
        fprintf(out, "  %s\n", (const char *)lines->pdata[i]);
    if (function->why)
        write_paths(function->why, out);
    if (function->cycle) {
        g_autofree char *count = mv_format_count(function->cycle->count);
        fputs("\n  ", out);
        fprintf(out,
                ngettext("%s leaked cycle, in which the last step points back to the first\n",
                         "%s leaked cycles, in which the last step points back to the first\n",
                         function->cycle->count),
                count);
        write_steps(function->cycle->steps, out);
    }
}

void mv_write_why(const GArray *functions, FILE *out)
{
    for (guint i = 0; i < functions->len; i++) {
        fputs(i ? "\n" : "", out);
        write_function(&g_array_index(functions, MvFunctionHolders, i), out);
    }
}
