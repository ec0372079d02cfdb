#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/query/run.h"
#include "viewer/base/files.h"
#include "viewer/cli/commands.h"
#include "viewer/cli/device.h"
#include "viewer/cli/sampling.h"
#include "viewer/input/open.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

static void print_refusals(const char *path)
{
    g_autoptr(MvCapture) capture =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? mv_capture_open(path, NULL) : NULL;
    if (!capture)
        return;
    g_autoptr(MvResult) result = mv_query_run(&MV_QUERY_EVERYTHING, capture, NULL, NULL);
    gboolean has_answer = FALSE;
    for (guint i = 0; result && i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        g_autofree char *refusal = mv_describe_refusal(process);
        if (refusal)
            mv_print_message(refusal);
        has_answer |= refusal || process->leaks.scan;
    }
    if (!has_answer)
        mv_print_message(_("No process was scanned: none was running"));
}

int mv_command_record(const MvOptions *options, char **operands, GError **error)
{
    if (!options->connect || !options->output || *operands)
        return mv_usage_error(error, _("Usage: memview record --connect HOST -o FILE"));
    gboolean existed = g_file_test(options->output, G_FILE_TEST_EXISTS);
    int fd = mv_open_recording(options->output, error);
    if (fd < 0)
        return MV_EXIT_BAD_INPUT;

    /* An existing file is emptied only after the connection has succeeded. */
    g_autoptr(MvLink) link = mv_device_connect(options, error);
    if (!link) {
        if (!existed)
            unlink(options->output);
    } else if (ftruncate(fd, 0) < 0 && errno != EINVAL) {
        mv_set_file_error(error, _("Could not write “%s”: %s"), options->output);
    } else {
        if (options->scan)
            mv_link_scan_at_finish(link, options->query.serial);
        G_GNUC_UNUSED g_autoptr(MvSampler) sampler =
            mv_sampler_start(link, options, NULL, 0, FALSE);
        mv_device_record(link, options, fd, options->output, error);
    }
    if (close(fd) < 0 && !*error)
        mv_set_file_error(error, _("Could not write “%s”: %s"), options->output);
    if (options->scan && !*error)
        print_refusals(options->output);
    return 0;
}
