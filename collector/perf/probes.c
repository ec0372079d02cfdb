#include "collector/perf/probes.h"

#include "collector/base/autoclose.h"
#include "collector/perf/kallsyms.h"
#include "collector/perf/tracepoints.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>

#define GROUP_PREFIX "memtrace_"

enum { MAX_FUNCTIONS = 256, COMMAND_BYTES = 3 * MT_SPEC_BYTES };

typedef struct {
    int fd;
    const MtPerfSpec *spec;
    uint32_t number;
    unsigned matches;
    unsigned added;
    int error;
} Probe;

static const char *open_commands(int *fd)
{
    const char *folder;
    const char *problem = mt_perf_tracefs(&folder);
    if (problem)
        return problem;
    char path[64];
    snprintf(path, sizeof path, "%s/kprobe_events", folder);
    if ((*fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC)) >= 0)
        return NULL;
    if (errno == ENOENT)
        return "the kernel has no kprobes: it needs CONFIG_KPROBES and CONFIG_KPROBE_EVENTS";
    return mt_perf_problem("%s cannot be written (%s): it takes root, and no kernel lockdown", path,
                           strerror(errno));
}

const char *mt_perf_kprobes_check(void)
{
    mt_autoclose int fd = -1;
    return open_commands(&fd);
}

static int command(int fd, const char *text)
{
    return write(fd, text, strlen(text)) < 0 ? errno : 0;
}

static void remove_probe(int fd, unsigned pid, unsigned number)
{
    char text[64];
    snprintf(text, sizeof text, "-:" GROUP_PREFIX "%u/p%u\n", pid, number);
    command(fd, text);
}

/* A collector that was killed leaves its probes defined, though disarmed. */
static void remove_orphans(int fd)
{
    const char *folder;
    char list[4096] = "";
    if (!mt_perf_tracefs(&folder))
        mt_perf_read_text(list, sizeof list, "%s/kprobe_events", folder);
    for (const char *text = list; (text = strstr(text, ":" GROUP_PREFIX));) {
        text += sizeof GROUP_PREFIX;
        uint64_t pid;
        uint64_t number;
        if (mt_text_read_number(&text, 10, &pid) && strncmp(text, "/p", 2) == 0 &&
            (text += 2, mt_text_read_number(&text, 10, &number)) && kill((pid_t)pid, 0) != 0 &&
            errno == ESRCH)
            remove_probe(fd, (unsigned)pid, (unsigned)number);
    }
}

/* A second function joins the same event, from Linux 5.4. */
static void add_function(Probe *probe, const char *function)
{
    char text[COMMAND_BYTES];
    bool is_return = probe->spec->base[1] == 'r';
    snprintf(text, sizeof text, "%c:" GROUP_PREFIX "%d/p%u %s %s\n", is_return ? 'r' : 'p',
             (int)getpid(), probe->number, function, probe->spec->arguments);
    int error = command(probe->fd, text);
    probe->added += !error;
    probe->error = error ? error : probe->error;
}

static bool matches(const Probe *probe, const char *function)
{
    /* With a dot it is a piece that the compiler split off. */
    return !strchr(function, '.') &&
           fnmatch(mt_perf_spec_probed_function(probe->spec), function, 0) == 0;
}

static void count_match(void *probe, const char *function)
{
    ((Probe *)probe)->matches += matches(probe, function);
}

static void add_match(void *probe, const char *function)
{
    if (matches(probe, function))
        add_function(probe, function);
}

static const char *add_matches(MtPerf *perf, Probe *probe, MtPerfSource *out)
{
    mt_kallsyms_visit(perf, count_match, probe);
    if (!probe->matches)
        return "no function in /proc/kallsyms matches";
    if (probe->matches > MAX_FUNCTIONS)
        return mt_perf_problem("%u functions match, and the limit is %d", probe->matches,
                               MAX_FUNCTIONS);
    mt_kallsyms_visit(perf, add_match, probe);
    if (probe->added < probe->matches)
        snprintf(out->remark, sizeof out->remark, "only %u of %u functions can be probed%s",
                 probe->added, probe->matches,
                 probe->added == 1 ? " (more than one needs Linux 5.4)" : "");
    return NULL;
}

static const char *explain(const Probe *probe)
{
    if (probe->error == ENOENT)
        return "the kernel has no such function";
    return mt_perf_problem("the kernel cannot probe this function%s (%s)",
                           *probe->spec->arguments ? ", or does not understand the arguments" : "",
                           strerror(probe->error));
}

const char *mt_perf_kprobe_add(MtPerf *perf, const MtPerfSpec *spec, MtPerfSource *out)
{
    static uint32_t last_number;
    const char *function = mt_perf_spec_probed_function(spec);
    if (!*function)
        return "a kprobe needs the name of a kernel function";
    for (const char *next = spec->arguments; *next; next++) {
        if (*next < ' ' || *next > '~' || *next == '#' || *next == ';')
            return "its arguments have a character that they cannot have";
    }
    mt_autoclose int fd = -1;
    const char *problem = open_commands(&fd);
    if (problem)
        return problem;
    remove_orphans(fd);

    Probe probe = { .fd = fd, .spec = spec, .number = out->kprobe = ++last_number };
    if (strpbrk(function, "*?"))
        problem = add_matches(perf, &probe, out);
    else
        add_function(&probe, function);
    if (problem || !probe.added)
        return problem ? problem : explain(&probe);
    char name[48];
    snprintf(name, sizeof name, GROUP_PREFIX "%d:p%u", (int)getpid(), probe.number);
    return mt_perf_tracepoint_find(name, spec, out);
}

void mt_perf_kprobe_remove(uint32_t number)
{
    mt_autoclose int fd = -1;
    if (!open_commands(&fd))
        remove_probe(fd, (unsigned)getpid(), number);
}
