#include "collector/cli/command.h"

#include "collector/base/autoclose.h"
#include "collector/base/notices.h"
#include "collector/cli/refusal.h"
#include "collector/ingest/death.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { STATUS_NOT_RUNNABLE = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL = 128 };

void mt_command_prepare(MtCommand *command, MtCollector *collector)
{
    *command = (MtCommand){ .collector = collector, .status = MT_EXIT_USAGE };
    for (int number = 1; number < MT_CLASSIC_SIGNALS; number++)
        sigaction(number, NULL, &command->original_actions[number]);
    sigprocmask(SIG_SETMASK, NULL, &command->original_mask);
}

bool mt_command_find_shim(char out[PATH_MAX])
{
    char folder[PATH_MAX] = "";
    char *slash =
        readlink("/proc/self/exe", folder, sizeof folder - 1) > 0 ? strrchr(folder, '/') : 0;
    if (slash)
        *slash = '\0';
    const char *const places[][2] = { { folder, "" }, { folder, "/../lib" }, { LIBDIR, "" } };
    for (size_t i = slash ? 0 : 2; i < sizeof places / sizeof *places; i++) {
        char path[PATH_MAX];
        MtWriter text = mt_writer(path, sizeof path);
        mt_text_join(&text, places[i][0], places[i][1], "/libmemtrace.so", NULL);
        if (realpath(path, out))
            return true;
    }
    mt_notice("libmemtrace.so is not beside memtraced, in ../lib or in " LIBDIR);
    return false;
}

static bool find_shim(char out[PATH_MAX])
{
    if (!mt_command_find_shim(out))
        return false;
    if (strpbrk(out, " :"))
        mt_notice("cannot preload %s: the loader splits paths at spaces and colons", out);
    return !strpbrk(out, " :");
}

static void set_variable(const char *name, const char *value)
{
    if (value && *value)
        setenv(name, value, true);
    else
        unsetenv(name);
}

static void export_settings(MtCommand *command, MtSession session)
{
    const char *others = getenv("LD_PRELOAD");
    char *preload;
    if (asprintf(&preload, "%s%s%s", command->shim, others ? ":" : "", others ? others : "") >= 0) {
        set_variable("LD_PRELOAD", preload);
        free(preload);
    }
    session.settings = mt_session_settings(command->collector->options->output,
                                           command->collector->options->listen_text);
    const char *children = getenv("MEMTRACE_CHILDREN");
    session.only_pid = children && strcmp(children, "0") == 0 ? (uint64_t)getpid() : 0;
    char value[MT_SESSION_TEXT_BYTES + 1];
    MtWriter text = mt_writer(value, sizeof value);
    mt_session_format(&text, &session);
    set_variable("MEMTRACE_SESSION", value);
    set_variable("MEMTRACE_OUTPUT", command->collector->options->output);
    set_variable("MEMTRACE_LISTEN", command->collector->options->listen_text);
}

static void become_command(MtCommand *command, const MtSession *session, int error_fd)
{
    for (int number = 1; number < MT_CLASSIC_SIGNALS; number++)
        sigaction(number, &command->original_actions[number], NULL);
    sigprocmask(SIG_SETMASK, &command->original_mask, NULL);
    /* The shim's own work would be in the counts. */
    if (session && !command->collector->options->perf.only_counts)
        export_settings(command, *session);
    execvp(command->collector->options->command[0], command->collector->options->command);
    int error = errno;
    _exit(write(error_fd, &error, sizeof error) > 0 && error == ENOENT ? STATUS_NOT_FOUND
                                                                       : STATUS_NOT_RUNNABLE);
}

bool mt_command_start(MtCommand *command, const MtSession *session)
{
    int errors[2];
    if (session && !command->collector->options->perf.only_counts && !find_shim(command->shim))
        return false;
    if (pipe2(errors, O_CLOEXEC) != 0 || (command->child = fork()) < 0) {
        mt_notice("cannot run %s: %s", command->collector->options->command[0], strerror(errno));
        command->child = 0;
        return false;
    }
    if (command->child == 0)
        become_command(command, session, errors[1]);
    close(errors[1]);
    int error = 0;
    if (read(errors[0], &error, sizeof error) > 0) {
        mt_notice("cannot run %s: %s", command->collector->options->command[0], strerror(error));
        mt_command_reap(command, true);
    }
    close(errors[0]);
    command->is_traced = session;
    return true;
}

bool mt_command_is_running(const MtCommand *command)
{
    return command->child;
}

void mt_command_stop(const MtCommand *command)
{
    if (!command->child)
        return;
    mt_scan_before_stop(&command->collector->scanner, 0);
    kill(command->child, SIGTERM);
}

/* So that the capture does not read as a program that allocated nothing. */
static MtProcess *add_unseen_command(MtCommand *command, MtProcess *sampled)
{
    const char *program = command->collector->options->command[0];
    bool only_counts = command->collector->options->perf.only_counts;
    if (!only_counts) {
        const char *cause = mt_refusal_explain(program, command->shim);
        mt_notice("cannot see this allocator: %s did not load libmemtrace.so%s%s", program,
                  cause ? ": " : "", cause ? cause : "");
    }
    if (sampled)
        return sampled;
    MtGreeting identity = { .flags = MT_JOIN_MALLOC_IS_NOT_OURS };
    const char *slash = strrchr(program, '/');
    mt_text_copy(identity.name, sizeof identity.name, slash ? slash + 1 : program);
    mt_text_copy(identity.executable, sizeof identity.executable, program);
    MtProcess *process =
        mt_model_add_process(&command->collector->model, &identity, (uint32_t)command->child);
    if (process && only_counts)
        process->flags = MT_PROCESS_FLAG_NO_SHIM;
    return process;
}

static void record_end(MtCommand *command, int status)
{
    mt_registry_read_rings(&command->collector->registry);
    mt_registry_notice_ends(&command->collector->registry, true);
    mt_perf_finish(&command->collector->perf);
    MtProcess *process = mt_model_find_pid(&command->collector->model, (uint32_t)command->child);
    const char *names = getenv("MEMTRACE_ONLY");
    if (!mt_registry_status(&command->collector->registry).has_served && names && *names)
        mt_notice("nothing was traced: no program matched MEMTRACE_ONLY=%s", names);
    else if (!mt_registry_status(&command->collector->registry).has_served)
        process = add_unseen_command(command, process);
    if (process && process->end != MT_END_EXEC) {
        if (WIFSIGNALED(status))
            mt_process_set_end(process, MT_END_SIGNAL, mt_portable_signal(WTERMSIG(status)));
        else
            mt_process_set_end(process, MT_END_EXIT, WEXITSTATUS(status));
    }
}

void mt_command_reap(MtCommand *command, bool wait)
{
    int status;
    if (!command->child || waitpid(command->child, &status, wait ? 0 : WNOHANG) != command->child)
        return;
    command->status = WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
    if (command->is_traced)
        record_end(command, status);
    command->child = 0;
}

int mt_command_status(const MtCommand *command)
{
    return command->status;
}
