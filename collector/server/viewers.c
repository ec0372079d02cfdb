#include "collector/server/viewers.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/base/doorbell.h"
#include "collector/base/notices.h"
#include "collector/base/sockets.h"
#include "collector/ingest/registry.h"
#include "collector/perf/perf.h"
#include "collector/scan/scan.h"
#include "collector/server/file-transfer.h"
#include "collector/server/key.h"
#include "collector/server/requests.h"
#include "collector/stream/stream.h"
#include "common/system-log.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    MAX_VIEWERS = 8,
    MAX_STRANGERS = 16,
    MAX_CONNECTIONS = MAX_VIEWERS + MAX_STRANGERS,
    HELLO_LIMIT_MS = 5000,
    STUCK_LIMIT_MS = 60000,
    FIRST_GUESS_PAUSE_MS = 125,
    MAX_GUESS_PAUSE_MS = 1000,
    CLOSING_LIMIT_MS = 3000,
    SEND_BUFFER_BYTES = 128 << 10,
    RELAY_BUFFER_BYTES = 16 << 10, /* More buffers lie behind a relay. */
};

typedef enum { UNUSED, SILENT, OFFERING_KEY, VIEWING } Stage;

typedef struct {
    Stage stage;
    int fd;
    uint64_t opened_ms;
    MtRequests requests;
    MtSink sink;
    size_t key_bytes;
    uint8_t key[MT_MAX_KEY_BYTES + 1];
    bool is_trusted;
} Connection;

static Connection connections[MAX_CONNECTIONS];
static int tcp_listener = -1;
static int local_listener = -1;
static char banner[256];
static char keyless_banner[128];
static bool ever_came;
static bool has_more_to_accept;
static uint64_t next_guess_ms;
static unsigned guess_pause_ms = FIRST_GUESS_PAUSE_MS;

bool mt_viewers_listen(const MtListen *address, bool is_early)
{
    MtListen bound = *address;
    mt_autoclose int fd = mt_socket_listen_tcp(&bound, is_early);
    char name[80];
    mt_listen_format(&bound, name, sizeof name);
    if (fd < 0)
        mt_notice("cannot listen on %s: %s", name, strerror(-fd));
    if (fd < 0 || !mt_key_load())
        return false;
    tcp_listener = mt_steal_fd(&fd);
    mt_doorbell_watch(tcp_listener);
    local_listener = mt_socket_listen_local(SOCK_STREAM, MT_SOCKET_PORT, bound.port);
    if (local_listener >= 0)
        mt_doorbell_watch(local_listener);
    snprintf(keyless_banner, sizeof keyless_banner, "listening on %s; memtraced status has the key",
             name);
    mt_system_log(keyless_banner);
    snprintf(banner, sizeof banner, "listening on %s, key %s", name, mt_key_describe());
    return true;
}

const char *mt_viewers_banner(void)
{
    return tcp_listener >= 0 ? banner : NULL;
}

const char *mt_viewers_banner_for(uint32_t pid, uint32_t parent_pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/fd/%d", pid, STDERR_FILENO);
    struct stat errors;
    /* systemd gives a service a socket, and procd a pipe. */
    bool is_logged = stat(path, &errors) == 0 &&
                     (S_ISSOCK(errors.st_mode) || (S_ISFIFO(errors.st_mode) && parent_pid == 1));
    return mt_viewers_banner() && is_logged ? keyless_banner : mt_viewers_banner();
}

static unsigned count_at(Stage stage)
{
    unsigned count = 0;
    for (size_t i = 0; i < MAX_CONNECTIONS; i++)
        count += connections[i].stage == stage;
    return count;
}

unsigned mt_viewers_count(void)
{
    return count_at(VIEWING);
}

bool mt_viewers_ever_came(void)
{
    return ever_came;
}

static void hang_up(Connection *connection)
{
    if (connection->stage == VIEWING) {
        mt_stream_detach(&connection->sink);
        mt_sink_clear(&connection->sink);
        mt_perf_viewer_left(&connection->sink);
    }
    close(connection->fd);
    connection->stage = UNUSED;
}

/* A flood pushes out the oldest stranger, a silent one first, so the owner can still get in. */
static Connection *make_place(void)
{
    Connection *unused = NULL;
    Connection *oldest = NULL;
    for (Connection *each = connections; each < &connections[MAX_CONNECTIONS]; each++) {
        if (each->stage == UNUSED)
            unused = each;
        else if (each->stage != VIEWING &&
                 (!oldest || each->stage < oldest->stage ||
                  (each->stage == oldest->stage && each->opened_ms < oldest->opened_ms)))
            oldest = each;
    }
    if (!oldest || count_at(SILENT) + count_at(OFFERING_KEY) < MAX_STRANGERS)
        return unused;
    hang_up(oldest);
    return oldest;
}

static void obey(Connection *connection, const MtRecord *request)
{
    MtCursor label = request->bytes[MT_ASK_MARK_LABEL];
    if (request->type == MT_RECORD_ASK_SCAN) {
        mt_scan_on_request((uint32_t)request->number[MT_ASK_SCAN_PROCESS]);
    } else if (request->type == MT_RECORD_ASK_MARK) {
        mt_registry_mark(label.next ? (const void *)label.next : "", mt_cursor_left(&label));
    } else if (request->type == MT_RECORD_ASK_PIECE) {
        mt_pieces_answer(&connection->sink, request);
    } else if (request->type == MT_RECORD_ASK_PAUSE) {
        mt_registry_pause((uint32_t)request->number[MT_ASK_PAUSE_PROCESS],
                          request->number[MT_ASK_PAUSE_IS_PAUSED]);
    } else if (request->type == MT_RECORD_FINISH && !connection->sink.wants_end) {
        mt_registry_read_rings();
        mt_registry_count_generations();
        mt_perf_finish();
        connection->sink.wants_end = true;
    } else {
        mt_perf_obey(&connection->sink, connection->is_trusted, request);
    }
}

static bool take_request(Connection *connection, const MtRecord *request)
{
    if (connection->stage == VIEWING) {
        obey(connection, request);
        return true;
    }
    MtCursor key = request->bytes[MT_HELLO_KEY];
    MtWriter copy = mt_writer(connection->key, sizeof connection->key);
    mt_writer_bytes(&copy, key.next, mt_cursor_left(&key));
    connection->key_bytes = copy.size;
    connection->stage = OFFERING_KEY;
    return request->type == MT_RECORD_HELLO && !copy.overflowed;
}

/* Reads once at most, so that no peer can keep the collector busy. False: hang up. */
static bool read_requests(Connection *connection)
{
    for (bool has_read = false; connection->stage != OFFERING_KEY;) {
        MtRecord request;
        int error = mt_requests_next(&connection->requests, &request);
        if (error ? error != -EAGAIN : !take_request(connection, &request))
            return false;
        if (!error)
            continue;
        if (has_read)
            break;
        size_t room;
        uint8_t *space = mt_requests_space(&connection->requests, &room);
        ssize_t size = read(connection->fd, space, room);
        if (size <= 0)
            return size < 0 ? errno == EAGAIN : connection->sink.wants_end;
        mt_requests_received(&connection->requests, (size_t)size);
        has_read = true;
    }
    return true;
}

/* The pause is for all connections together, so guessing in parallel gains nothing. */
static bool check_key(Connection *connection)
{
    if (!connection->is_trusted) {
        if (mt_clock.now_ms < next_guess_ms)
            return true;
        if (!mt_key_matches(mt_cursor(connection->key, connection->key_bytes))) {
            next_guess_ms = mt_clock.now_ms + guess_pause_ms;
            if (guess_pause_ms < MAX_GUESS_PAUSE_MS)
                guess_pause_ms *= 2;
            return false;
        }
        guess_pause_ms = FIRST_GUESS_PAUSE_MS;
    }
    if (mt_viewers_count() == MAX_VIEWERS) {
        mt_notice("a viewer was turned away: %d are connected already", MAX_VIEWERS);
        return false;
    }
    connection->stage = VIEWING;
    ever_came = true;
    mt_registry_count_generations();
    mt_sink_init(&connection->sink, connection->fd, false);
    mt_stream_attach(&connection->sink);
    mt_registry_announce_viewer();
    return read_requests(connection);
}

static bool serve(Connection *connection)
{
    if (!read_requests(connection) || (connection->stage == OFFERING_KEY && !check_key(connection)))
        return false;
    if (connection->stage != VIEWING)
        return mt_clock.now_ms - connection->opened_ms < HELLO_LIMIT_MS;
    MtSink *sink = &connection->sink;
    mt_stream_serve(sink);
    if (sink->error)
        return false;
    return mt_sink_backlog(sink) ? mt_clock.now_ms - sink->moved_at_ms < STUCK_LIMIT_MS
                                 : !sink->has_end;
}

/* Takes `fd`. */
static Connection *add_connection(int fd, bool is_trusted)
{
    Connection *connection = make_place();
    /* A large kernel buffer would hide a slow link for minutes. */
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ SEND_BUFFER_BYTES }, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){ STUCK_LIMIT_MS }, sizeof(int));
    mt_doorbell_watch(fd);
    *connection = (Connection){
        .stage = SILENT,
        .fd = fd,
        .is_trusted = is_trusted,
        .opened_ms = mt_clock.now_ms,
    };
    return connection;
}

static void accept_from(int listener)
{
    bool is_local = listener == local_listener;
    for (unsigned count = 0; listener >= 0; count++) {
        if (count == MAX_STRANGERS) {
            has_more_to_accept = true;
            break;
        }
        struct ucred peer;
        mt_autoclose int fd = mt_socket_accept(listener, is_local ? &peer : NULL);
        if (fd < 0)
            break;
        bool is_trusted = is_local && (peer.uid == geteuid() || peer.uid == 0);
        Connection *connection =
            is_trusted || !is_local ? add_connection(mt_steal_fd(&fd), is_trusted) : NULL;
        if (connection && !serve(connection))
            hang_up(connection);
    }
}

void mt_viewers_adopt(int fd)
{
    add_connection(fd, true);
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ RELAY_BUFFER_BYTES }, sizeof(int));
}

bool mt_viewers_has_connections(void)
{
    return count_at(UNUSED) < MAX_CONNECTIONS;
}

void mt_viewers_serve(void)
{
    for (Connection *each = connections; each < &connections[MAX_CONNECTIONS]; each++) {
        if (each->stage != UNUSED && !serve(each))
            hang_up(each);
    }
    has_more_to_accept = false;
    accept_from(local_listener);
    accept_from(tcp_listener);
}

bool mt_viewers_need_polling(void)
{
    for (const Connection *each = connections; each < &connections[MAX_CONNECTIONS]; each++) {
        if (each->stage == OFFERING_KEY ||
            (each->stage == VIEWING && !each->sink.is_live && !mt_sink_backlog(&each->sink)))
            return true;
    }
    return has_more_to_accept;
}

void mt_viewers_close(void)
{
    mt_close_if_open(&tcp_listener);
    mt_close_if_open(&local_listener);
    for (Connection *each = connections; each < &connections[MAX_CONNECTIONS]; each++) {
        if (each->stage == VIEWING)
            each->sink.wants_end = true;
        else if (each->stage != UNUSED)
            hang_up(each);
    }
    uint64_t limit_ms = mt_clock.now_ms + CLOSING_LIMIT_MS;
    for (;;) {
        uint32_t rings = mt_doorbell_rings();
        mt_viewers_serve();
        if (!mt_viewers_count() || mt_clock.now_ms >= limit_ms)
            break;
        mt_doorbell_wait(rings, MT_TICK_STEP_MS);
        mt_clock_update();
    }
}
