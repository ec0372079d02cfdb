#include "viewer/analysis/holders/generations.h"
#include "viewer/base/text.h"
#include "viewer/cli/commands.h"
#include "viewer/cli/device.h"

#include <glib/gi18n.h>

/* The mark comes back in the stream, which shows that it was set. */
static gboolean print_mark(const MvCapture *capture, const char *label, GError **error)
{
    g_autoptr(GArray) marks = mv_list_marks(capture);
    for (guint number = marks->len; number; number--) {
        const MvNote *mark = &g_array_index(marks, MvNote, number - 1);
        if (!mark->process && g_str_equal(mark->text, label)) {
            g_autofree char *time = mv_format_time(mark->tick, 100);
            printf(_("Mark %u set at %s\n"), number, time);
            return TRUE;
        }
    }
    return mv_usage_error(error, _("The collector at %s did not set the mark"), capture->path);
}

int mv_command_mark(const MvOptions *options, char **operands, GError **error)
{
    if (!options->connect || (operands[0] && operands[1]))
        return mv_usage_error(error, _("Usage: memview mark --connect HOST [LABEL]"));
    g_autofree char *label = g_utf8_make_valid(operands[0] ? operands[0] : "", -1);
    if (strlen(label) > MT_MAX_LABEL_BYTES)
        return mv_usage_error(error, _("A label can have at most 63 bytes"));
    g_autoptr(MvLink) link = mv_link_new(options->connect, error);
    if (!link || !mv_connect(link, options, error))
        return MV_EXIT_BAD_INPUT;

    g_autoptr(MvCapture) capture = NULL;
    mv_link_request_mark(link, label);
    mv_link_finish(link);
    if (mv_device_watch(link, options, &capture, 0, NULL, NULL, error))
        print_mark(capture, label, error);
    return 0;
}
