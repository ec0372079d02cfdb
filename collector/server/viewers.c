#include "collector/server/viewers.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/base/doorbell.h"
#include "collector/base/notices.h"
#include "collector/base/sockets.h"
#include "collector/server/file-transfer.h"
#include "common/process-requests.h"
#include "common/system-log.h"

#include "collector/server/collector.h"
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    HELLO_LIMIT_MS = 5000,
    STUCK_LIMIT_MS = 60000,
    FIRST_GUESS_PAUSE_MS = 125,
    MAX_GUESS_PAUSE_MS = 1000,
    CLOSING_LIMIT_MS = 3000,
    SEND_BUFFER_BYTES = 128 << 10,
    RELAY_BUFFER_BYTES = 16 << 10, /* More buffers lie behind a relay. */
};

void mt_viewers_init(MtViewers *viewers, MtCollector *collector)
{
    viewers->collector = collector;
    viewers->tcp_listener = viewers->local_listener = -1;
    viewers->guess_pause_ms = FIRST_GUESS_PAUSE_MS;
}

bool mt_viewers_listen(MtViewers *viewers, const MtListen *address, bool is_early)
{
    MtListen bound = *address;
    mt_autoclose int fd = mt_socket_listen_tcp(&bound, is_early);
    char name[80];
    mt_listen_format(&bound, name, sizeof name);
    if (fd < 0)
        mt_notice("cannot listen on %s: %s", name, strerror(-fd));
    if (fd < 0 || !mt_key_load(&viewers->key))
        return false;
    viewers->tcp_listener = mt_steal_fd(&fd);
    mt_doorbell_watch(viewers->tcp_listener);
    viewers->local_listener = mt_socket_listen_local(SOCK_STREAM, MT_SOCKET_PORT, bound.port);
    if (viewers->local_listener >= 0)
        mt_doorbell_watch(viewers->local_listener);
    snprintf(viewers->keyless_banner, sizeof viewers->keyless_banner,
             "listening on %s; memtraced status has the key", name);
    mt_system_log(viewers->keyless_banner);
    snprintf(viewers->banner, sizeof viewers->banner, "listening on %s, key %s", name,
             mt_key_describe(&viewers->key));
    return true;
}

const char *mt_viewers_banner(const MtViewers *viewers)
{
    return viewers->tcp_listener >= 0 ? viewers->banner : NULL;
}

const char *mt_viewers_banner_for(const MtViewers *viewers, uint32_t pid, uint32_t parent_pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/fd/%d", pid, STDERR_FILENO);
    struct stat errors;
    /* systemd gives a service a socket, and procd a pipe. */
    bool is_logged = stat(path, &errors) == 0 &&
                     (S_ISSOCK(errors.st_mode) || (S_ISFIFO(errors.st_mode) && parent_pid == 1));
    return mt_viewers_banner(viewers) && is_logged ? viewers->keyless_banner
                                                   : mt_viewers_banner(viewers);
}

static unsigned count_at(const MtViewers *viewers, MtStage stage)
{
    unsigned count = 0;
    for (size_t i = 0; i < MT_MAX_CONNECTIONS; i++)
        count += viewers->connections[i].stage == stage;
    return count;
}

unsigned mt_viewers_count(const MtViewers *viewers)
{
    return count_at(viewers, MT_STAGE_VIEWING);
}

bool mt_viewers_ever_came(const MtViewers *viewers)
{
    return viewers->ever_came;
}

static void hang_up(MtViewers *viewers, MtConnection *connection)
{
    if (connection->stage == MT_STAGE_VIEWING) {
        mt_stream_detach(&viewers->collector->stream, &connection->sink);
        mt_sink_clear(&connection->sink);
        mt_perf_viewer_left(&viewers->collector->perf, &connection->sink);
        mt_process_requests_viewer_left(&viewers->collector->process_requests, &connection->sink);
    }
    close(connection->fd);
    /* What was sent must stay secret even if the device's memory is read later. */
    connection->peer.ciphers = (MtCiphers){ 0 };
    connection->stage = MT_STAGE_UNUSED;
}

/* A flood pushes out the oldest stranger, a silent one first, so the owner can still get in. */
static MtConnection *make_place(MtViewers *viewers)
{
    MtConnection *unused = NULL;
    MtConnection *oldest = NULL;
    for (MtConnection *each = viewers->connections;
         each < &viewers->connections[MT_MAX_CONNECTIONS]; each++) {
        if (each->stage == MT_STAGE_UNUSED)
            unused = each;
        else if (each->stage != MT_STAGE_VIEWING &&
                 (!oldest || each->stage < oldest->stage ||
                  (each->stage == oldest->stage && each->opened_ms < oldest->opened_ms)))
            oldest = each;
    }
    unsigned strangers =
        MT_MAX_CONNECTIONS - count_at(viewers, MT_STAGE_UNUSED) - mt_viewers_count(viewers);
    if (!oldest || strangers < MT_MAX_STRANGERS)
        return unused;
    hang_up(viewers, oldest);
    return oldest;
}

static void obey(MtViewers *viewers, MtConnection *connection, const MtRecord *request)
{
    MtPerfAnswer answer;
    MtCursor label = request->bytes[MT_ASK_MARK_LABEL];
    if (request->type == MT_RECORD_ASK_SCAN) {
        mt_scan_on_request(&viewers->collector->scanner,
                           (uint32_t)request->number[MT_ASK_SCAN_PROCESS]);
    } else if (request->type == MT_RECORD_ASK_MARK) {
        mt_registry_mark(&viewers->collector->registry, label.next ? (const void *)label.next : "",
                         mt_cursor_left(&label));
    } else if (request->type == MT_RECORD_ASK_PIECE) {
        mt_file_transfer_answer(viewers->collector, &connection->sink, connection->peer.is_trusted,
                                request);
    } else if (mt_is_process_request(request->type)) {
        mt_process_requests_start(&viewers->collector->process_requests, &connection->sink,
                                  connection->peer.is_trusted, request);
    } else if (request->type == MT_RECORD_ASK_PAUSE) {
        mt_registry_pause(&viewers->collector->registry,
                          (uint32_t)request->number[MT_ASK_PAUSE_PROCESS],
                          request->number[MT_ASK_PAUSE_IS_PAUSED]);
    } else if (request->type == MT_RECORD_FINISH && !connection->sink.wants_end) {
        mt_registry_read_rings(&viewers->collector->registry);
        mt_registry_count_generations(&viewers->collector->registry);
        mt_perf_finish(&viewers->collector->perf);
        connection->sink.wants_end = true;
    } else if (mt_perf_obey(&viewers->collector->perf, &connection->sink,
                            connection->peer.is_trusted, request, &answer)) {
        mt_stream_flush(&viewers->collector->stream);
        mt_perf_answer(&connection->sink, &answer);
    }
}

/* It is the first thing that is written, so the socket has room for it. */
static void reply(const MtConnection *connection, MtLinkMessage message, const uint8_t *answer)
{
    uint8_t bytes[MT_LINK_HEADER_BYTES + MT_HANDSHAKE_BYTES];
    MtWriter writer = mt_writer(bytes, sizeof bytes);
    mt_link_write_header(&writer, message);
    if (message == MT_LINK_ANSWER)
        mt_writer_bytes(&writer, answer, MT_HANDSHAKE_BYTES);
    send(connection->fd, bytes, writer.size, MSG_NOSIGNAL);
}

static bool is_full(const MtViewers *viewers)
{
    if (mt_viewers_count(viewers) < MT_MAX_VIEWERS)
        return false;
    mt_notice("a viewer was turned away: %d are connected already", MT_MAX_VIEWERS);
    return true;
}

/* Every offer counts as a wrong guess until its hello has come, since a replayed one costs as much
 * time as a real one. The pause is for all connections together, so guessing in parallel gains
 * nothing. */
static bool answer_offer(MtViewers *viewers, MtConnection *connection)
{
    connection->stage = MT_STAGE_OFFERING_KEY;
    if (!connection->peer.is_trusted) {
        if (mt_clock.now_ms < viewers->next_guess_ms)
            return true;
        viewers->next_guess_ms = mt_clock.now_ms + viewers->guess_pause_ms;
        if (viewers->guess_pause_ms < MAX_GUESS_PAUSE_MS)
            viewers->guess_pause_ms *= 2;
    }
    MtHandshake handshake;
    uint8_t answer[MT_HANDSHAKE_BYTES];
    if (!mt_random_bytes(handshake.secret, sizeof handshake.secret))
        return false;
    MtLinkMessage message =
        mt_peer_answer(&connection->peer, &handshake, viewers->key.text, answer);
    if (message == MT_LINK_ANSWER && is_full(viewers))
        message = MT_LINK_IS_FULL;
    reply(connection, message, answer);
    connection->stage = MT_STAGE_ANSWERED;
    connection->opened_ms = mt_clock.now_ms;
    return message == MT_LINK_ANSWER;
}

static bool admit(MtViewers *viewers, MtConnection *connection)
{
    if (!connection->peer.is_trusted) {
        viewers->next_guess_ms = 0;
        viewers->guess_pause_ms = FIRST_GUESS_PAUSE_MS;
    }
    if (is_full(viewers))
        return false;
    connection->stage = MT_STAGE_VIEWING;
    viewers->ever_came = true;
    mt_registry_count_generations(&viewers->collector->registry);
    mt_sink_init(&connection->sink, connection->fd, false);
    connection->sink.is_trusted = connection->peer.is_trusted;
    if (connection->peer.state == MT_PEER_SEALED)
        mt_sink_seal(&connection->sink, &connection->peer.ciphers.sending);
    mt_snapshots_attach_viewer(&viewers->collector->snapshots, &connection->sink);
    mt_stream_serve(&viewers->collector->stream, &connection->sink);
    mt_registry_announce_viewer(&viewers->collector->registry);
    return true;
}

static void explain_refusal(const MtConnection *connection, int error)
{
    if (error != -EPROTONOSUPPORT || connection->stage != MT_STAGE_SILENT)
        return;
    if (connection->peer.inbox[MT_STREAM_MAGIC_BYTES] > MT_LINK_VERSION)
        mt_notice("a newer memview was turned away: update memtraced");
    else
        mt_notice(
            "an old memview, which does not encrypt its key, was turned away: update memview");
    reply(connection, MT_LINK_OTHER_VERSION, NULL);
}

/* Reads once at most, so that no peer can keep the collector busy. False: hang up. */
static bool read_requests(MtViewers *viewers, MtConnection *connection)
{
    for (bool has_read = false;;) {
        MtRecord request;
        int error = mt_peer_next(&connection->peer, &request);
        if (error == -EINPROGRESS)
            return answer_offer(viewers, connection);
        if (error && error != -EAGAIN) {
            explain_refusal(connection, error);
            return false;
        }
        if (!error) {
            if (connection->stage == MT_STAGE_VIEWING)
                obey(viewers, connection, &request);
            else if (request.type != MT_RECORD_HELLO || !admit(viewers, connection))
                return false;
            continue;
        }
        if (has_read)
            return true;
        size_t room;
        uint8_t *space = mt_peer_space(&connection->peer, &room);
        ssize_t size = read(connection->fd, space, room);
        if (size <= 0)
            return size < 0 ? errno == EAGAIN : connection->sink.wants_end;
        mt_peer_received(&connection->peer, (size_t)size);
        has_read = true;
    }
}

static bool serve(MtViewers *viewers, MtConnection *connection)
{
    if (!read_requests(viewers, connection))
        return false;
    if (connection->stage != MT_STAGE_VIEWING)
        return mt_clock.now_ms - connection->opened_ms < HELLO_LIMIT_MS;
    MtSink *sink = &connection->sink;
    mt_stream_serve(&viewers->collector->stream, sink);
    if (sink->error)
        return false;
    return mt_sink_backlog(sink) ? mt_clock.now_ms - sink->moved_at_ms < STUCK_LIMIT_MS
                                 : !sink->has_end;
}

/* Takes `fd`. */
static MtConnection *add_connection(MtViewers *viewers, int fd, bool is_trusted)
{
    MtConnection *connection = make_place(viewers);
    /* A large kernel buffer would hide a slow link for minutes. */
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ SEND_BUFFER_BYTES }, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){ STUCK_LIMIT_MS }, sizeof(int));
    mt_doorbell_watch(fd);
    *connection = (MtConnection){
        .stage = MT_STAGE_SILENT,
        .fd = fd,
        .peer.is_trusted = is_trusted,
        .opened_ms = mt_clock.now_ms,
    };
    return connection;
}

static void accept_from(MtViewers *viewers, int listener)
{
    bool is_local = listener == viewers->local_listener;
    for (unsigned count = 0; listener >= 0; count++) {
        if (count == MT_MAX_STRANGERS) {
            viewers->has_more_to_accept = true;
            break;
        }
        struct ucred peer;
        mt_autoclose int fd = mt_socket_accept(listener, is_local ? &peer : NULL);
        if (fd < 0)
            break;
        bool is_trusted = is_local && (peer.uid == geteuid() || peer.uid == 0);
        MtConnection *connection =
            is_trusted || !is_local ? add_connection(viewers, mt_steal_fd(&fd), is_trusted) : NULL;
        if (connection && !serve(viewers, connection))
            hang_up(viewers, connection);
    }
}

void mt_viewers_adopt(MtViewers *viewers, int fd)
{
    add_connection(viewers, fd, true);
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ RELAY_BUFFER_BYTES }, sizeof(int));
}

bool mt_viewers_has_connections(const MtViewers *viewers)
{
    return count_at(viewers, MT_STAGE_UNUSED) < MT_MAX_CONNECTIONS;
}

void mt_viewers_serve(MtViewers *viewers)
{
    mt_process_requests_tend(&viewers->collector->process_requests);
    for (MtConnection *each = viewers->connections;
         each < &viewers->connections[MT_MAX_CONNECTIONS]; each++) {
        if (each->stage != MT_STAGE_UNUSED && !serve(viewers, each))
            hang_up(viewers, each);
    }
    viewers->has_more_to_accept = false;
    accept_from(viewers, viewers->local_listener);
    accept_from(viewers, viewers->tcp_listener);
}

bool mt_viewers_need_polling(const MtViewers *viewers)
{
    for (const MtConnection *each = viewers->connections;
         each < &viewers->connections[MT_MAX_CONNECTIONS]; each++) {
        if (each->stage == MT_STAGE_OFFERING_KEY ||
            (each->stage == MT_STAGE_VIEWING && !each->sink.is_live &&
             !mt_sink_backlog(&each->sink)))
            return true;
    }
    return viewers->has_more_to_accept;
}

void mt_viewers_close(MtViewers *viewers)
{
    mt_close_if_open(&viewers->tcp_listener);
    mt_close_if_open(&viewers->local_listener);
    for (MtConnection *each = viewers->connections;
         each < &viewers->connections[MT_MAX_CONNECTIONS]; each++) {
        if (each->stage == MT_STAGE_VIEWING)
            each->sink.wants_end = true;
        else if (each->stage != MT_STAGE_UNUSED)
            hang_up(viewers, each);
    }
    uint64_t limit_ms = mt_clock.now_ms + CLOSING_LIMIT_MS;
    for (;;) {
        uint32_t rings = mt_doorbell_rings();
        mt_viewers_serve(viewers);
        if (!mt_viewers_count(viewers) || mt_clock.now_ms >= limit_ms)
            break;
        mt_doorbell_wait(rings, MT_TICK_STEP_MS);
        mt_clock_update();
    }
}
