#include "viewer/link/process-list.h"

#include "common/format.h"
#include "common/record.h"
#include "viewer/base/text.h"

static void clear_process(gpointer data)
{
    MvListedProcess *process = data;
    g_free(process->name);
    g_free(process->command);
    g_free(process->user);
}

/* A command line has a NUL after each argument. */
static char *dup_text(MtCursor bytes)
{
    gsize size = MIN(mt_cursor_left(&bytes), MT_MAX_STRING_BYTES);
    g_autofree char *text = g_malloc0(size + 1);
    for (gsize i = 0; i < size; i++)
        text[i] = (char)(bytes.next[i] ? bytes.next[i] : ' ');
    return g_strchomp(mv_make_printable(text));
}

GArray *mv_process_list_parse(const void *bytes, gsize size)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(MvListedProcess));
    g_array_set_clear_func(list, clear_process);
    for (MtCursor input = mt_cursor(size ? bytes : "", size); mt_cursor_left(&input);) {
        MtRecord record;
        if (mt_record_read(&input, &record) < 0 || list->len == MT_MAX_LISTED_PROCESSES)
            return NULL;
        if (record.type != MT_RECORD_LISTED_PROCESS)
            continue;
        guint64 obstacle = record.number[MT_LISTED_OBSTACLE];
        MvListedProcess process = {
            .pid = record.number[MT_LISTED_PID],
            .name = dup_text(record.bytes[MT_LISTED_NAME]),
            .command = dup_text(record.bytes[MT_LISTED_COMMAND]),
            .user = dup_text(record.bytes[MT_LISTED_USER]),
            .private_bytes = record.number[MT_LISTED_PRIVATE_BYTES],
            .is_watched = record.number[MT_LISTED_IS_WATCHED] != 0,
            .serial = record.number[MT_LISTED_SERIAL],
            .is_attached = record.number[MT_LISTED_IS_ATTACHED] != 0,
            .obstacle = obstacle < MT_OBSTACLES ? (MtObstacle)obstacle : MT_OBSTACLE_NONE,
        };
        g_array_append_val(list, process);
    }
    return g_steal_pointer(&list);
}
