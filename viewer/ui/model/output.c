#include "viewer/ui/model/output.h"

#include "viewer/base/files.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

struct MvOutput {
    MvView *view;
    const MvFormat *format;
    char *path;
};

MvOutput *mv_output_new(MvView *view, const MvFormat *format, const char *path)
{
    MvOutput *self = g_new(MvOutput, 1);
    *self = (MvOutput){ mv_view_ref(view), format, g_strdup(path) };
    return self;
}

void mv_output_free(MvOutput *self)
{
    mv_view_unref(self->view);
    g_free(self->path);
    g_free(self);
}

static gboolean save(const MvView *view, const char *path, GError **error)
{
    return mv_capture_save(view->result->capture, view->indexed_bytes,
                           view->is_live && view->is_in_sync, path, error);
}

static gboolean is_capture(const MvResult *result, const char *path)
{
    struct stat input, output;
    return result && stat(path, &output) == 0 &&
           fstat(mv_chunk_reader_fd(result->capture->reader), &input) == 0 &&
           input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

static gboolean export(const MvView *view, const MvFormat *format, const char *path, GError **error)
{
    if (is_capture(view->result, path) || is_capture(view->baseline, path)) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                    _("The output “%s” is the capture itself"), path);
        return FALSE;
    }
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return mv_set_file_error(error, _("Could not write “%s”: %s"), path);
    MvWriteOptions what = { view->result, view->baseline, .metric = mv_view_metric(view) };
    gboolean is_written = format->write(&what, out, error);
    if (fclose(out) != 0 && is_written)
        return mv_set_file_error(error, _("Could not write “%s”: %s"), path);
    return is_written && g_file_set_contents(path, text, (gssize)size, error);
}

void mv_output_write(GTask *task, G_GNUC_UNUSED gpointer object, gpointer output,
                     G_GNUC_UNUSED GCancellable *cancellable)
{
    const MvOutput *self = output;
    GError *error = NULL;
    if (self->format ? export(self->view, self->format, self->path, &error)
                     : save(self->view, self->path, &error))
        g_task_return_boolean(task, TRUE);
    else
        g_task_return_error(task, error);
}

char *mv_view_suggest_name(const MvView *view, const char *extension)
{
    const GArray *processes = view->result->processes;
    const char *name = processes->len ? g_array_index(processes, MvProcessResult, 0).info.name : "";
    g_autofree char *stem = g_strdup(*name ? name : "capture");
    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-+", '_');
    return g_strconcat(stem, *extension == '.' ? "" : ".", extension, NULL);
}
