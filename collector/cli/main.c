#include "collector/base/autoclose.h"
#include "collector/base/doorbell.h"
#include "collector/base/notices.h"
#include "collector/base/procfs.h"
#include "collector/base/sockets.h"
#include "collector/base/state-folder.h"
#include "collector/cli/arguments.h"
#include "collector/cli/ask.h"
#include "collector/cli/command.h"
#include "collector/cli/dump.h"
#include "collector/cli/inspect.h"
#include "collector/cli/loop.h"
#include "collector/cli/relay.h"
#include "collector/cli/selftest.h"
#include "collector/cli/variables.h"
#include "collector/ingest/death.h"
#include "collector/ingest/orphans.h"
#include "collector/snapshots/store.h"
#include "common/ring.h"

#include "collector/cli/attach.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Drawn at random. */
typedef struct {
    uint64_t token;
    uint64_t private_name;
    uint64_t stream_id;
} Numbers;

/* One descriptor for each traced process. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool set_up(MtCollector *collector, Numbers *numbers)
{
    int error = mt_random_bytes(numbers, sizeof *numbers) ? mt_doorbell_install() : -ENODEV;
    if (error)
        mt_notice("the collector cannot start: %s",
                  error == -ENODEV ? "there is no /dev/urandom" : "no shared memory to be had");
    collector->registry.session =
        mt_session_name(collector->options->output, &collector->options->listen);
    collector->stream.id = numbers->stream_id;
    return !error;
}

/* Returns how many of the destinations that were asked for have failed. */
static unsigned open_destinations(MtCollector *collector)
{
    const MtOptions *options = collector->options;
    unsigned failures =
        !options->listen.off &&
        !mt_viewers_listen(&collector->viewers, &options->listen, options->listens_early);
    failures += *options->output &&
                !mt_output_open(&collector->output, options->output, options->output_limit_bytes);
    if (mt_viewers_banner(&collector->viewers) &&
        (!failures || options->mode != MT_MODE_FOREGROUND))
        fprintf(stderr, "memtrace: %s\n",
                mt_viewers_banner_for(&collector->viewers, getpid(), getppid()));
    return failures;
}

/* With neither a file nor a port, there are still snapshots, dumps and --stdio. */
static bool has_destination(MtCollector *collector)
{
    const MtOptions *options = collector->options;
    return mt_output_is_open(&collector->output) || mt_viewers_banner(&collector->viewers) ||
           (options->listen.off && !*options->output);
}

/* After `memtraced run` has started its command, which must inherit none of this. */
static void start_work(MtCollector *collector, uint64_t token)
{
    const MtOptions *options = collector->options;
    allow_many_files();
    mt_procfs_claim_no_favour();
    mt_snapshots_start(&collector->snapshots, &options->snapshots);
    if (options->snapshots.period_ms || !*options->output)
        collector->deaths_fd = mt_death_listen();
    if (collector->deaths_fd >= 0)
        mt_doorbell_watch(collector->deaths_fd);
    collector->device.watches_processes = options->watches_system;
    collector->serves_only_public_files = options->allowed_count || options->allows_everyone;
    mt_join_socket_start(&collector->join_socket, token, !has_destination(collector));
}

static int bind_name(MtCollector *collector, uint64_t name)
{
    int fd = mt_socket_listen_local(SOCK_SEQPACKET, MT_SOCKET_SESSION, name);
    if (fd >= 0)
        mt_join_socket_add_socket(&collector->join_socket, fd);
    return fd < 0 ? fd : 0;
}

static int collect_for_shim(MtCollector *collector)
{
    const MtOptions *options = collector->options;
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    Numbers numbers = { 0 };
    if (!set_up(collector, &numbers))
        return MT_EXIT_USAGE;
    open_destinations(collector);
    mt_state_folder_path();
    if (chdir("/") != 0)
        mt_notice("cannot change to /: %s", strerror(errno));
    start_work(collector, numbers.token);
    mt_perf_start(&collector->perf, &options->perf, false);
    mt_join_socket_add_socket(&collector->join_socket, MT_SESSION_FD);
    mt_loop_run(collector, &(MtCommand){ 0 });
    return EXIT_SUCCESS;
}

static bool leave_login(void)
{
    mt_autoclose int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (setsid() < 0 || nowhere < 0 || chdir("/") != 0) {
        mt_notice("the collector cannot leave the login: %s", strerror(errno));
        return false;
    }
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nowhere, fd);
    return true;
}

/* It lives as long as one that a shim has started. */
static int collect_for_attaching(void *context, int listener)
{
    MtCollector *collector = context;
    static MtOptions options;
    options = *collector->options;
    options.mode = MT_MODE_STARTED_BY_SHIM;
    collector->options = &options;
    mt_procfs_close_all_but(listener);
    Numbers numbers = { 0 };
    if (!set_up(collector, &numbers) || open_destinations(collector))
        return MT_EXIT_USAGE;
    mt_state_folder_path();
    if (!leave_login())
        return MT_EXIT_USAGE;
    start_work(collector, numbers.token);
    mt_perf_start(&collector->perf, &options.perf, false);
    mt_join_socket_add_socket(&collector->join_socket, listener);
    mt_loop_run(collector, &(MtCommand){ 0 });
    return EXIT_SUCCESS;
}

static int collect_in_foreground(MtCollector *collector)
{
    const MtOptions *options = collector->options;
    Numbers numbers = { 0 };
    if (!set_up(collector, &numbers))
        return MT_EXIT_USAGE;
    /* The name comes first, so that a program started on seeing the banner finds us. */
    int error = bind_name(collector, collector->registry.session);
    if (error) {
        mt_notice("cannot start: %s",
                  error == -EADDRINUSE
                      ? "a collector with this output and address is already running"
                      : strerror(-error));
        return MT_EXIT_USAGE;
    }
    /* A program that is given no settings comes here too, unless another collector was first. */
    bind_name(collector, mt_session_name("", &(MtListen){ .port = MT_DEFAULT_PORT }));
    if (open_destinations(collector))
        return MT_EXIT_USAGE;
    start_work(collector, numbers.token);
    /* With a target of its own, it has nothing else to do. */
    if (!mt_perf_start(&collector->perf, &options->perf, false) &&
        (options->perf.pid || options->perf.is_system_wide)) {
        mt_output_close(&collector->output);
        return MT_EXIT_USAGE;
    }
    mt_orphans_invite(collector->registry.session);
    mt_loop_run(collector, &(MtCommand){ 0 });
    return mt_output_has_failed(&collector->output) ? MT_EXIT_USAGE : EXIT_SUCCESS;
}

static int run_command(MtCollector *collector)
{
    const MtOptions *options = collector->options;
    MtCommand command;
    mt_command_prepare(&command, collector);
    Numbers numbers = { 0 };
    bool is_ready =
        set_up(collector, &numbers) && bind_name(collector, numbers.private_name | 1) == 0;
    unsigned failures = is_ready ? open_destinations(collector) : 1;
    const MtSession session = { .uid = geteuid(),
                                .name = numbers.private_name | 1,
                                .token = numbers.token };
    if (is_ready && has_destination(collector))
        mt_perf_start(&collector->perf, &options->perf, true);
    if (is_ready && has_destination(collector) && mt_command_start(&command, &session)) {
        start_work(collector, numbers.token);
        mt_loop_run(collector, &command);
    } else if (mt_command_start(&command, NULL)) {
        failures++;
        signal(SIGTERM, SIG_DFL);
        mt_command_reap(&command, true);
    }
    int status = mt_command_status(&command);
    return !status && (failures || mt_output_has_failed(&collector->output)) ? MT_EXIT_USAGE
                                                                             : status;
}

/* With no collector running, one that has no processes can still hand out the snapshots. */
static void serve_snapshots(MtCollector *collector, int viewer_fd)
{
    dup2(STDERR_FILENO, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    Numbers numbers = { 0 };
    if (!set_up(collector, &numbers))
        return;
    mt_notice_keep("no collector is running on the device; it has only snapshots");
    mt_viewers_adopt(&collector->viewers, viewer_fd);
    mt_loop_run(collector, &(MtCommand){ 0 });
}

/* A collector of another version may hold the usual name. This one then runs beside it, under a
 * name that commands find, since they look at all. */
static bool bind_name_for_viewer(MtCollector *collector)
{
    uint64_t usual = mt_session_name("", &(MtListen){ .port = MT_DEFAULT_PORT });
    if (bind_name(collector, usual) == 0)
        return true;
    mt_autoclose int rival = mt_ask_for_stream(collector->options);
    return rival == -ESRCH && bind_name(collector, usual + MT_LAYOUT_VERSION) == 0;
}

/* It opens no port, since nobody has asked for one. It outlives the viewer's login. */
static void collect_for_viewer(MtCollector *collector, int viewer_fd)
{
    static MtOptions options;
    options = *collector->options;
    options.listen = (MtListen){ .off = true, .port = MT_DEFAULT_PORT };
    mt_variables_read(&options);
    collector->options = &options;
    Numbers numbers = { 0 };
    if (!set_up(collector, &numbers))
        return;
    if (!bind_name_for_viewer(collector)) {
        mt_notice("another collector has just started; try again");
        return;
    }
    bind_name(collector, mt_session_name("", &options.listen));
    mt_state_folder_path();
    if (!leave_login())
        return;
    mt_notice_keep(MT_STARTED_FOR_VIEWER);
    start_work(collector, numbers.token);
    mt_perf_start(&collector->perf, &options.perf, false);
    mt_viewers_adopt(&collector->viewers, viewer_fd);
    mt_loop_run(collector, &(MtCommand){ 0 });
}

/* Returns a socket to a new process that serves the viewer, or a negative errno. */
static int start_for_viewer(MtCollector *collector)
{
    static MtStoredList list;
    mt_store_list(&list);
    bool wants_other = collector->options->names_collector;
    if (wants_other && !list.count) {
        mt_notice("no collector is running, and there is no snapshot to be had from %s",
                  mt_state_folder_path());
        return -ESRCH;
    }
    int ends[2];
    pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0) {
        mt_notice("no collector is running, and none can be started: %s", strerror(errno));
        return -EAGAIN;
    }
    close(ends[child == 0]);
    if (child > 0)
        return ends[1];
    (wants_other ? serve_snapshots : collect_for_viewer)(collector, ends[0]);
    _exit(EXIT_SUCCESS);
}

static int serve_on_stdio(MtCollector *collector)
{
    mt_autoclose int fd = mt_ask_for_stream(collector->options);
    if (fd == -ESRCH)
        fd = start_for_viewer(collector);
    return fd < 0 ? MT_EXIT_USAGE : mt_relay(fd);
}

int main(int argc, char **argv)
{
    static MtOptions options;
    static MtCollector collector;
    mt_arguments_parse(argc, argv, &options);
    mt_collector_init(&collector, &options);
    collector.own_room.asked_bytes = options.memory_bytes;
    mt_own_room_tend(&collector.own_room, &collector.meter.cgroups);
    switch (options.mode) {
    case MT_MODE_STARTED_BY_SHIM:
        return collect_for_shim(&collector);
    case MT_MODE_ATTACH:
        return mt_attach_command(&options, collect_for_attaching, &collector);
    case MT_MODE_DETACH:
        return mt_detach_command(&options);
    case MT_MODE_RUN:
        return run_command(&collector);
    case MT_MODE_ASK:
        return mt_ask_collectors(&options);
    case MT_MODE_DUMP:
        return mt_dump(&options);
    case MT_MODE_INSPECT:
        return mt_inspect(&collector);
    case MT_MODE_STDIO:
        return serve_on_stdio(&collector);
    case MT_MODE_SELFTEST:
        return mt_selftest(&collector, run_command);
    default:
        return collect_in_foreground(&collector);
    }
}
