/* Looks for a dump in a log. A "#" in the input becomes the right check for the line so far. */
#include "common/crc32.h"
#include "viewer/input/console-log.h"
#include "viewer/input/dump-line.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autoptr(MvConsoleLog) log = mv_console_log_new();
    for (size_t i = 0, start = 0; i < size; i++) {
        if (data[i] == '@')
            start = i + strlen(MV_DUMP_LINE_MARK);
        if (data[i] == '#' && start <= i) {
            g_autofree char *check = g_strdup_printf(" %08x", mt_crc32(0, data + start, i - start));
            mv_console_log_feed(log, check, strlen(check));
        } else {
            mv_console_log_feed(log, data + i, 1);
        }
    }
    g_bytes_unref(mv_console_log_finish(log, NULL));
    return 0;
}
