#include "viewer/symbols/servers.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <glib/gi18n.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const MvServedFile *file;
    MvActivity *activity;
} Download;

const char *mv_servers_get_urls(void)
{
    const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    return urls && urls[strspn(urls, " ")] ? urls : NULL;
}

static int on_progress(debuginfod_client *client, long done, long total)
{
    const Download *download = debuginfod_get_user_data(client);
    mv_activity_set(download->activity, _("Downloading %s from debuginfod"), download->file->path,
                    total > 0 ? (double)done / (double)total : -1);
    return mv_activity_is_cancelled(download->activity);
}

char *mv_servers_fetch(const MvServedFile *file, MvActivity *activity, int *code)
{
    debuginfod_client *client = debuginfod_begin();
    if (!client) {
        *code = ENOMEM;
        return NULL;
    }
    Download download = { file, activity };
    debuginfod_set_user_data(client, &download);
    debuginfod_set_progressfn(client, on_progress);
    const unsigned char *id = (const unsigned char *)file->build_id;
    char *found = NULL;
    int fd;
    if (file->kind == MV_SERVED_SOURCE)
        fd = debuginfod_find_source(client, id, 0, file->path, &found);
    else if (file->kind == MV_SERVED_EXECUTABLE)
        fd = debuginfod_find_executable(client, id, 0, &found);
    else
        fd = debuginfod_find_debuginfo(client, id, 0, &found);
    debuginfod_end(client);
    *code = fd < 0 ? -fd : 0;
    if (fd < 0)
        return NULL;
    close(fd);
    char *path = g_strdup(found);
    free(found);
    return path;
}
