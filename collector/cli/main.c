#include "collector/base/autoclose.h"
#include "collector/base/doorbell.h"
#include "collector/base/notices.h"
#include "collector/base/procfs.h"
#include "collector/base/sockets.h"
#include "collector/base/state-folder.h"
#include "collector/cli/ask.h"
#include "collector/cli/command.h"
#include "collector/cli/dump.h"
#include "collector/cli/loop.h"
#include "collector/cli/relay.h"
#include "collector/cli/selftest.h"
#include "collector/device/history.h"
#include "collector/ingest/death.h"
#include "collector/perf/perf.h"
#include "collector/server/file-transfer.h"
#include "collector/server/join-socket.h"
#include "collector/server/key.h"
#include "collector/server/viewers.h"
#include "collector/snapshots/output.h"
#include "collector/snapshots/schedule.h"
#include "collector/snapshots/store.h"
#include "collector/stream/stream.h"

#include <errno.h>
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

static bool set_up(Numbers *numbers)
{
    int error = mt_random_bytes(numbers, sizeof *numbers) ? mt_doorbell_install() : -ENODEV;
    if (error)
        mt_notice("the collector cannot start: %s",
                  error == -ENODEV ? "there is no /dev/urandom" : "no shared memory to be had");
    mt_stream_init(numbers->stream_id);
    return !error;
}

/* Returns how many of the destinations that were asked for have failed. */
static unsigned open_destinations(const MtOptions *options)
{
    unsigned failures =
        !options->listen.off && !mt_viewers_listen(&options->listen, options->listens_early);
    failures += *options->output && !mt_output_open(options->output, options->output_limit_bytes);
    if (mt_viewers_banner() && (!failures || options->mode != MT_MODE_FOREGROUND))
        fprintf(stderr, "memtrace: %s\n", mt_viewers_banner_for(getpid(), getppid()));
    return failures;
}

/* With neither a file nor a port, there are still snapshots, dumps and --stdio. */
static bool has_destination(const MtOptions *options)
{
    return mt_output_is_open() || mt_viewers_banner() || (options->listen.off && !*options->output);
}

/* After `memtraced run` has started its command, which must inherit none of this. */
static void start_work(const MtOptions *options, uint64_t token)
{
    allow_many_files();
    mt_procfs_resist_oom_killer();
    mt_snapshots_init(&options->snapshots);
    if (options->snapshots.period_ms || !*options->output)
        mt_death_listen();
    if (options->watches_system)
        mt_system_watch_processes();
    if (options->allowed_count || options->allows_everyone)
        mt_pieces_restrict();
    mt_reception_init(options, token, !has_destination(options));
}

static int bind_name(uint64_t name)
{
    int fd = mt_socket_listen_local(SOCK_SEQPACKET, MT_SOCKET_SESSION, name);
    if (fd >= 0)
        mt_reception_add_socket(fd);
    return fd < 0 ? fd : 0;
}

static int collect_for_shim(const MtOptions *options)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    Numbers numbers = { 0 };
    if (!set_up(&numbers))
        return MT_EXIT_USAGE;
    open_destinations(options);
    mt_state_folder_path();
    if (chdir("/") != 0)
        mt_notice("cannot change to /: %s", strerror(errno));
    start_work(options, numbers.token);
    mt_perf_start(&options->perf, false);
    mt_reception_add_socket(MT_SESSION_FD);
    mt_loop_run(options);
    return EXIT_SUCCESS;
}

static int collect_in_foreground(const MtOptions *options)
{
    Numbers numbers = { 0 };
    if (!set_up(&numbers))
        return MT_EXIT_USAGE;
    /* The name comes first, so that a program started on seeing the banner finds us. */
    int error = bind_name(mt_session_name(options->output, &options->listen));
    if (error) {
        mt_notice("cannot start: %s",
                  error == -EADDRINUSE
                      ? "a collector with this output and address is already running"
                      : strerror(-error));
        return MT_EXIT_USAGE;
    }
    /* A program that is given no settings comes here too, unless another collector was first. */
    bind_name(mt_session_name("", &(MtListen){ .port = MT_DEFAULT_PORT }));
    if (open_destinations(options))
        return MT_EXIT_USAGE;
    start_work(options, numbers.token);
    /* With a target of its own, it has nothing else to do. */
    if (!mt_perf_start(&options->perf, false) &&
        (options->perf.pid || options->perf.is_system_wide)) {
        mt_output_close();
        return MT_EXIT_USAGE;
    }
    mt_loop_run(options);
    return mt_output_has_failed() ? MT_EXIT_USAGE : EXIT_SUCCESS;
}

static int run_command(const MtOptions *options)
{
    mt_command_prepare();
    Numbers numbers = { 0 };
    bool is_ready = set_up(&numbers) && bind_name(numbers.private_name | 1) == 0;
    unsigned failures = is_ready ? open_destinations(options) : 1;
    const MtSession session = { .uid = geteuid(),
                                .name = numbers.private_name | 1,
                                .token = numbers.token };
    if (is_ready && has_destination(options))
        mt_perf_start(&options->perf, true);
    if (is_ready && has_destination(options) && mt_command_start(options, &session)) {
        start_work(options, numbers.token);
        mt_loop_run(options);
    } else if (mt_command_start(options, NULL)) {
        failures++;
        signal(SIGTERM, SIG_DFL);
        mt_command_reap(true);
    }
    int status = mt_command_status();
    return !status && (failures || mt_output_has_failed()) ? MT_EXIT_USAGE : status;
}

/* With no collector running, one that has no processes can still hand out the snapshots. */
static int serve_snapshots(const MtOptions *options)
{
    static MtStoredList list;
    mt_store_list(&list);
    int ends[2];
    pid_t child = list.count && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork() : -1;
    if (child < 0) {
        mt_notice("no collector is running, and there is no snapshot to be had from %s",
                  mt_state_folder_path());
        return -ESRCH;
    }
    close(ends[child == 0]);
    if (child > 0)
        return ends[1];
    dup2(STDERR_FILENO, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    Numbers numbers = { 0 };
    if (set_up(&numbers)) {
        mt_notice_keep("no collector is running on the device; it has only snapshots");
        mt_viewers_adopt(ends[0]);
        mt_loop_run(options);
    }
    _exit(EXIT_SUCCESS);
}

static int serve_on_stdio(const MtOptions *options)
{
    mt_autoclose int fd = mt_ask_for_stream(options);
    if (fd == -ESRCH)
        fd = serve_snapshots(options);
    return fd < 0 ? MT_EXIT_USAGE : mt_relay(fd);
}

int main(int argc, char **argv)
{
    static MtOptions options;
    mt_options_parse(argc, argv, &options);
    switch (options.mode) {
    case MT_MODE_STARTED_BY_SHIM:
        return collect_for_shim(&options);
    case MT_MODE_RUN:
        return run_command(&options);
    case MT_MODE_ASK:
        return mt_ask_collectors(&options);
    case MT_MODE_DUMP:
        return mt_dump(&options);
    case MT_MODE_STDIO:
        return serve_on_stdio(&options);
    case MT_MODE_SELFTEST:
        return mt_selftest(&options, run_command);
    default:
        return collect_in_foreground(&options);
    }
}
