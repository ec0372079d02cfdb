/* Plays a device to a link that is fetching a file and waiting for answers. The first byte is the
 * length of a banner, and chunks follow that. The banner is also tried as the answer to an offer,
 * and the whole input as a list of processes. */
#include "tests/symbols/framing.h"
#include "viewer/base/files.h"
#include "viewer/link/link-private.h"
#include "viewer/link/process-requests.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_INPUT_BYTES = 8192 }; /* Framed, it must fit in a socket's buffer. */

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

static int null_fd;

static gpointer fetch(gpointer data)
{
    MvLink *link = data;
    mv_transfers_fetch(link->transfers, &(MvRemoteFile){ .module = 1 }, null_fd, NULL, NULL);
    return NULL;
}

static void give_up(G_GNUC_UNUSED const char *problem, gpointer link)
{
    mv_link_cancel(link);
}

static void write_stream(int fd, MtCursor input)
{
    static const guint8 segment[] = { MT_RECORD_SEGMENT, 0 };
    g_autoptr(GByteArray) stream = g_byte_array_new();
    gsize banner_bytes = *mt_cursor_take(&input, 1).next;
    MtCursor banner = mt_cursor_take(&input, MIN(banner_bytes, mt_cursor_left(&input)));
    g_byte_array_append(stream, banner.next, mt_cursor_left(&banner));
    append_header(stream);
    append_chunk(stream, MT_CHUNK_RECORDS, mt_cursor(segment, sizeof segment));
    append_chunks(stream, input);
    append_chunk(stream, MT_CHUNK_END, mt_cursor(NULL, 0));
    g_assert_true(mv_write_all(fd, stream->data, stream->len));
    shutdown(fd, SHUT_WR);
}

static void converse(MvLink *link)
{
    mv_link_request_sampling(link, &(MvSampling){ .events = "cpu" });
    mv_link_stop_sampling(link, 1);
    mv_link_request_pause(link, 0, TRUE);
    mv_link_send(link, (const guint8[]){ MT_RECORD_ASK_LIST, 0 }, 2);
    GThread *fetcher = g_thread_new("fetch", fetch, link);
    while (!mv_transfers_is_busy(link->transfers))
        g_thread_yield();
    mv_link_record(link, null_fd, "null", give_up, link, NULL);
    g_thread_join(fetcher);
    g_autoptr(GPtrArray) snapshots = mv_link_list_snapshots(link);
    for (guint i = 0; i < snapshots->len; i++)
        g_free(mv_snapshot_dup_file_name(snapshots->pdata[i]));
}

static void play(MtCursor input, const char *key, gboolean only_looks)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return;
    write_stream(ends[1], input);
    g_autoptr(MvLink) link = mv_link_new(MV_COMMAND_PREFIX "false", NULL);
    g_autoptr(GSocket) socket = g_socket_new_from_fd(ends[0], NULL);
    MvChannel *channel = mv_channel_new(g_socket_connection_factory_create_connection(socket));
    link->connection = mv_connection_open(channel, link->address, key, NULL, NULL);
    g_assert_false(key && link->connection);
    if (link->connection && only_looks)
        mv_link_has_processes(link);
    else if (link->connection)
        converse(link);
    close(ends[1]);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    if (!size || size > MAX_INPUT_BYTES)
        return 0;
    if (!null_fd)
        null_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    play(mt_cursor(data, size), NULL, FALSE);
    play(mt_cursor(data, size), NULL, TRUE);
    play(mt_cursor(data, size), "key", FALSE);
    G_GNUC_UNUSED g_autoptr(GArray) processes = mv_process_list_parse(data, size);
    return 0;
}
