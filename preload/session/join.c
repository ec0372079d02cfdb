#include "preload/session/join.h"

#include "common/arch/arch.h"
#include "common/ends.h"
#include "common/text.h"
#include "preload/base/auxiliary.h"
#include "preload/base/bootstrap.h"
#include "preload/base/landmarks.h"
#include "preload/base/lookup.h"
#include "preload/base/next.h"
#include "preload/base/pid.h"
#include "preload/base/send.h"
#include "preload/base/settings.h"
#include "preload/base/system.h"
#include "preload/session/handshake.h"
#include "preload/session/spawn.h"
#include "preload/stack/modules.h"
#include "preload/stack/nodes.h"

#include "preload/base/attachment.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { ANSWER_WAIT_MS = 3000, START_WAIT_MS = 15000, MAX_ATTEMPTS = 8 };

#ifdef SYS_geteuid32
enum { GET_USER_CALL = SYS_geteuid32 };
#else
enum { GET_USER_CALL = SYS_geteuid };
#endif

MtGreeting mt_greeting;
static MtWelcome welcome;
static bool session_is_new;
static uint32_t forked_ms;
static uint32_t own_serial; /* The collector's number for this process. */

static void find_executable(void)
{
    /* Started as `ld.so program`, the kernel knows only the loader. */
    size_t capacity = sizeof mt_greeting.executable;
    if (mt_auxiliary_value(AT_BASE) && mt_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe",
                                                  mt_greeting.executable, capacity - 1) > 0)
        return;
    MtWriter path = mt_writer(mt_greeting.executable, capacity);
    mt_text_add_absolute(
        &path, mt_auxiliary_value(AT_EXECFN) ? (const char *)mt_auxiliary_value(AT_EXECFN) : "");
}

const char *mt_join_describe_process(void)
{
    mt_settings_start_greeting(&mt_settings, &mt_greeting);
    mt_greeting.page_bytes = (uint32_t)mt_page_bytes;
    mt_greeting.parent_pid = (uint32_t)mt_syscall(SYS_getppid);

    find_executable();
    const char *started_as = (const char *)mt_auxiliary_value(AT_EXECFN);
    const char *name = started_as ? started_as : mt_greeting.executable;
    const char *slash = strrchr(name, '/');
    mt_text_copy(mt_greeting.name, sizeof mt_greeting.name, slash ? slash + 1 : name);

    int fd = mt_open_to_read("/proc/self/cmdline");
    if (fd >= 0) {
        long size = mt_syscall(SYS_read, fd, mt_greeting.command, sizeof mt_greeting.command);
        mt_greeting.command_bytes = size > 0 ? (uint32_t)size : 0;
        mt_close(fd);
    }
    return mt_greeting.executable;
}

/* Returns their address. */
static uint64_t update_landmarks(void)
{
    mt_landmarks.pid = (uint64_t)mt_syscall(SYS_getpid);
    if (!mt_landmarks.allocator) {
        mt_landmarks.self = (uintptr_t)&mt_landmarks;
        mt_landmarks.main_stack = mt_auxiliary_value(AT_RANDOM);
        mt_landmarks.main_tls = mt_is_attached() ? 0 : mt_local_anchor();
        mt_landmarks.loader_bias = mt_modules.loader.size ? mt_auxiliary_value(AT_BASE) : 0;
        mt_landmarks.allocator = (uintptr_t)mt_next.malloc;
        mt_landmarks.is_linked_in = MT_IS_LINKED_IN;
        mt_landmarks.allocator_is_libc = !mt_modules.allocator.size;
        mt_landmarks.bootstrap_heap =
            (MtRange){ (uintptr_t)mt_bootstrap_heap,
                       (uintptr_t)mt_bootstrap_heap + MT_BOOTSTRAP_BYTES };
    }
    return mt_landmarks.self;
}

/* Other threads of a process that joins late may still be writing to the old ring, with stacks from
 * the old tree. So both are left in place. The order matters: once the serial has risen, no thread
 * adds a stack until it has announced itself, which it cannot do while its ring is stalled. */
static void switch_ring(MtRing *ring, bool is_forked)
{
    MtRing *old = mt_channel.ring;
    mt_channel.serial++;
    if (old && !is_forked) {
        atomic_thread_fence(memory_order_seq_cst);
        mt_nodes_start_afresh();
        atomic_thread_fence(memory_order_seq_cst);
    }
    mt_channel.ring = ring;
}

/* Returns 0, -EPERM if the collector refused with a message, or another negative errno. */
static int greet(int socket_fd, unsigned wait_ms)
{
    int fds[2];
    mt_greeting.token = mt_destination.session.token;
    mt_greeting.landmarks = update_landmarks();
    int error = mt_handshake_exchange(socket_fd, &mt_greeting, wait_ms, &welcome, fds);
    if (error)
        return error;
    MtDoorbell *doorbell = mt_channel.doorbell;
    if (!doorbell || welcome.token != mt_greeting.token)
        doorbell = mt_map(doorbell, sizeof *doorbell, fds[1]);
    MtRing *ring = mt_map(mt_greeting.forked_from ? mt_channel.ring : NULL, sizeof *ring, fds[0]);
    mt_close(fds[0]);
    mt_close(fds[1]);
    if (!ring || !doorbell)
        return -ENOMEM;
    mt_channel.doorbell = doorbell;
    switch_ring(ring, mt_greeting.forked_from);
    own_serial = welcome.serial;
    mt_destination.session.token = welcome.token;
    /* For leak scans under Yama. In another pid namespace that number would be someone else's. */
    if (mt_syscall(SYS_getpid) == (long)welcome.own_pid)
        mt_syscall(SYS_prctl, MT_PR_SET_PTRACER, welcome.collector_pid);
    return 0;
}

static int join_running(void)
{
    int socket_fd = mt_handshake_connect(&mt_destination.session, ANSWER_WAIT_MS);
    return socket_fd < 0 ? socket_fd : greet(socket_fd, ANSWER_WAIT_MS);
}

/* Binding the name settles a race: whoever loses connects to the winner's collector. */
static int join_new(MtWriter *why)
{
    int listener = mt_handshake_listen(&mt_destination.session);
    if (listener < 0)
        return listener;
    int socket_fd = mt_handshake_connect(&mt_destination.session, ANSWER_WAIT_MS);
    bool started = socket_fd >= 0 && mt_spawn_collector(listener, why);
    mt_close(listener);
    if (!started && socket_fd >= 0)
        mt_close(socket_fd);
    int error = started ? greet(socket_fd, START_WAIT_MS) : -ENOEXEC;
    return error == -ECONNRESET ? -ENOEXEC : error;
}

static bool means_nobody_there(int error)
{
    return error == -ECONNREFUSED || error == -ECONNRESET;
}

static int join_by_settings(MtWriter *why)
{
    MtSession *session = &mt_destination.session;
    uint64_t name = mt_session_name(mt_destination.output, &mt_destination.listen);
    uint32_t uid = (uint32_t)mt_syscall(GET_USER_CALL);

    /* A service that runs as root may have been set up to serve this user. */
    *session = (MtSession){ .settings = session->settings, .uid = 0, .name = name };
    if (uid != 0 && join_running() == 0)
        return 0;

    session->uid = uid;
    int error = -EADDRINUSE;
    for (unsigned attempt = 0; attempt < MAX_ATTEMPTS && error == -EADDRINUSE; attempt++) {
        error = join_running();
        if (error == -EACCES) /* Another user has taken the name. */
            session->name =
                mt_hash_bytes(session->name, (const void *)mt_auxiliary_value(AT_RANDOM), 4);
        if (error == -EACCES || means_nobody_there(error))
            error = join_new(why);
    }
    return error;
}

static const char *explain(int error)
{
    switch (error) {
    case -ENOEXEC:
        return "the collector did not start (try running memtraced by hand)";
    case -ETIMEDOUT:
        return "the collector does not answer";
    case -EPROTO:
        return "memtraced is of another version or byte order than libmemtrace.so";
    case -ENOMEM:
        return "no memory for the ring";
    case -EMFILE:
        return "no file descriptor is free to reach the collector";
    default:
        return means_nobody_there(error) ? "the collector is gone" : "cannot reach the collector";
    }
}

static int join(MtWriter *why)
{
    if (mt_destination.has_session) {
        int error = join_running();
        /* A new collector would set aside the file that the old one wrote. */
        if (!means_nobody_there(error) || *mt_destination.output)
            return error;
    }
    session_is_new = true;
    return join_by_settings(why);
}

static void wait_for_viewer(void)
{
    _Atomic uint32_t *viewed = &mt_channel.ring->viewed;
    if (!(welcome.flags & MT_WELCOME_LISTENING)) {
        if (session_is_new)
            mt_say("MEMTRACE_WAIT=1 is ignored: the collector is not listening");
        return;
    }
    /* The collector clears `stalled` whenever it looks at the ring, for as long as it lives. */
    do
        atomic_store(&mt_channel.ring->stalled, 1);
    while (!mt_futex_wait(viewed, 0, ANSWER_WAIT_MS) && !mt_send_is_stalled());
    atomic_store(&mt_channel.ring->stalled, 0);
}

bool mt_join_is_wanted(void)
{
    return (!mt_destination.has_session || mt_destination.session.name) &&
           mt_settings_select(mt_greeting.name, mt_greeting.executable);
}

bool mt_join_start(void)
{
#if !MT_IS_LINKED_IN
    if (!mt_code_range_has(&mt_modules.shim, mt_lookup(MT_SCOPE_GLOBAL, "malloc")))
        mt_greeting.flags |= MT_JOIN_MALLOC_IS_NOT_OURS;
#endif
    static char reason[MT_GREETING_TEXT_BYTES + 32];
    MtWriter why = mt_writer(reason, sizeof reason);
    sigset_t signals;
    mt_signals_block(&signals);
    int error = join(&why);
    mt_signals_restore(&signals);
    mt_greeting.complaint[0] = '\0';

    if (!error) {
        if (!mt_settings.follows_children) {
            mt_destination.session.only_pid = (uint64_t)mt_syscall(SYS_getpid);
            session_is_new = true;
        }
        if (*welcome.message)
            mt_say(welcome.message);
        if (mt_settings.wait_for_viewer)
            wait_for_viewer();
        return true;
    }
    const char *command = mt_environment_get("MEMTRACE_COLLECTOR");
    if (!why.size && error == -ENOEXEC && command)
        mt_text_join(&why, "the collector did not start (try MEMTRACE_COLLECTOR by hand: ", command,
                     ")", NULL);
    if (!why.size)
        mt_text_add(&why, error == -EPERM ? welcome.message : explain(error));
    mt_text_add(&why, "; running untraced");
    mt_say_and_log(reason);
    mt_destination.session = (MtSession){ .settings = mt_destination.session.settings };
    session_is_new = true;
    return false;
}

void mt_join_as_offered(void)
{
    mt_greeting.forked_from = 0;
    mt_destination.session = mt_attachment.session;
    welcome.flags = mt_attachment.welcome_flags;
    own_serial = mt_attachment.serial;
    update_landmarks();
    mt_channel.doorbell = mt_attachment.doorbell;
    switch_ring(mt_attachment.ring, false);
}

bool mt_join_as_child(uint32_t fork_id)
{
    MtRing *ring = mt_channel.ring;
    mt_greeting.flags &= ~(uint32_t)MT_JOIN_LATE;
    mt_greeting.forked_from = own_serial;
    mt_greeting.fork_id = fork_id;
    uint32_t paused = atomic_load(&ring->paused);
    int error = -ECANCELED;
    if (mt_settings.follows_children && !mt_syscalls_forbidden && !mt_send_is_stalled()) {
        sigset_t signals;
        mt_signals_block(&signals);
        error = join_running();
        mt_signals_restore(&signals);
    }
    if (!error) {
        atomic_store(&ring->paused, paused);
        forked_ms = mt_now_ms();
        return true;
    }

    atomic_fetch_add(&ring->untraced_children, mt_settings.follows_children);
    if (error == -ETIMEDOUT)
        atomic_store(&ring->stalled, 1);
    /* While the parent's ring is mapped here, the parent would seem to be alive. */
    mt_map(ring, sizeof *ring, -1);
    return false;
}

void mt_join_if_invited(void)
{
    MtRing *old = mt_channel.ring;
    if (atomic_load_explicit(&old->invited, memory_order_relaxed) != MT_RING_INVITATION ||
        !mt_pid_is_recorded() || !atomic_exchange(&old->invited, 0))
        return;
    mt_greeting.flags |= MT_JOIN_LATE;
    mt_greeting.forked_from = 0;
    sigset_t signals;
    mt_signals_block(&signals);
    /* Private zeros take the old ring's place, which frees its memory. */
    if (join_running() == 0 && mt_map(old, sizeof *old, -1))
        atomic_store(&old->stalled, 1);
    mt_signals_restore(&signals);
}

void mt_join_export_session(void)
{
    if (!session_is_new)
        return;
    static char entry[sizeof "MEMTRACE_SESSION=" + MT_SESSION_TEXT_BYTES];
    MtWriter text = mt_writer(entry, sizeof entry);
    mt_text_add(&text, "MEMTRACE_SESSION=");
    mt_session_format(&text, &mt_destination.session);
    char **environment = mt_environment_replace(environ, "MEMTRACE_SESSION", entry);
    if (environment)
        environ = environment;
}

bool mt_join_waits_at_exit(void)
{
    return welcome.flags & MT_WELCOME_WAIT_AT_EXIT;
}

bool mt_join_is_brief_fork(void)
{
    return mt_greeting.forked_from && !mt_syscalls_forbidden &&
           mt_now_ms() - forked_ms < MT_BRIEF_FORK_MS;
}
