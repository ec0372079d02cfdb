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
#include <sys/utsname.h>

#define GROUP_PREFIX "memtrace_"
#define RESULT "$retval"

enum { MAX_FUNCTIONS = 256, COMMAND_BYTES = 3 * MT_SPEC_BYTES };

typedef struct {
    int fd;
    const MtPerfSpec *spec;
    uint32_t number;
    unsigned matches;
    unsigned added;
    int error;
} Probe;

static const struct {
    const char *file;
    const char *absence;
} lists[] = {
    [MT_PROBE_KERNEL] = { "kprobe_events", "the kernel has no kprobes: it needs CONFIG_KPROBES and "
                                           "CONFIG_KPROBE_EVENTS" },
    [MT_PROBE_USER] = { "uprobe_events",
                        "the kernel has no uprobes: it needs CONFIG_UPROBE_EVENTS" },
};

static const char *open_commands(MtProbeKind kind, int *fd)
{
    const char *folder;
    const char *problem = mt_perf_tracefs(&folder);
    if (problem)
        return problem;
    char path[64];
    snprintf(path, sizeof path, "%s/%s", folder, lists[kind].file);
    if ((*fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC)) >= 0)
        return NULL;
    if (errno == ENOENT)
        return lists[kind].absence;
    return mt_perf_problem("%s cannot be written (%s): it takes root, and no kernel lockdown", path,
                           strerror(errno));
}

const char *mt_perf_probes_check(MtProbeKind kind)
{
    mt_autoclose int fd = -1;
    return open_commands(kind, &fd);
}

static int command(int fd, const char *text)
{
    return write(fd, text, strlen(text)) < 0 ? errno : 0;
}

static bool remove_probe(MtProbeKind kind, unsigned pid, unsigned number)
{
    char text[64];
    snprintf(text, sizeof text, "-:" GROUP_PREFIX "%u/p%u\n", pid, number);
    mt_autoclose int fd = -1;
    return !open_commands(kind, &fd) && !command(fd, text);
}

/* A collector that was killed leaves its probes defined, though disarmed. Returns whether it
 * removed any, since the list may be longer than what it read. */
static bool remove_orphans(MtProbeKind kind)
{
    const char *folder;
    char list[4096] = "";
    if (!mt_perf_tracefs(&folder))
        mt_perf_read_text(list, sizeof list, "%s/%s", folder, lists[kind].file);
    bool has_removed = false;
    for (const char *text = list; (text = strstr(text, ":" GROUP_PREFIX));) {
        text += sizeof GROUP_PREFIX;
        uint64_t pid;
        uint64_t number;
        if (mt_text_read_number(&text, 10, &pid) && strncmp(text, "/p", 2) == 0 &&
            (text += 2, mt_text_read_number(&text, 10, &number)) && kill((pid_t)pid, 0) != 0 &&
            errno == ESRCH)
            has_removed |= remove_probe(kind, (unsigned)pid, (unsigned)number);
    }
    return has_removed;
}

static bool is_machine(const char *prefix)
{
    struct utsname kernel;
    return uname(&kernel) == 0 && strncmp(kernel.machine, prefix, strlen(prefix)) == 0;
}

/* For a program, a MIPS kernel negates $retval whenever a3 is not 0, as after a system call. */
static const char *result_of(const MtPerfSpec *spec)
{
    return spec->probe == MT_PROBE_USER && spec->is_return && is_machine("mips") ? "%r2" : RESULT;
}

/* A second place joins the same event, from Linux 5.4. */
static void add_place(Probe *probe, const char *place)
{
    const MtPerfSpec *spec = probe->spec;
    char text[COMMAND_BYTES];
    MtWriter writer = mt_writer(text, sizeof text);
    writer.size =
        (size_t)snprintf(text, sizeof text, "%c:" GROUP_PREFIX "%d/p%u %s ",
                         spec->is_return ? 'r' : 'p', (int)getpid(), probe->number, place);
    const char *rest = spec->arguments;
    for (const char *result; (result = strstr(rest, RESULT)); rest = result + strlen(RESULT)) {
        mt_writer_bytes(&writer, rest, (size_t)(result - rest));
        mt_text_join(&writer, result_of(spec), NULL);
    }
    mt_text_join(&writer, rest, NULL);
    if (spec->is_return && rest == spec->arguments && !strstr(rest, "ret="))
        mt_text_join(&writer, " ret=", result_of(spec), NULL);
    /* That kernel follows frame records, and a function that is just starting has none yet. */
    if (spec->probe == MT_PROBE_KERNEL && !spec->is_return && is_machine("aarch64"))
        mt_text_join(&writer, " " MT_LINK_FIELD "=%x30", NULL);
    mt_text_join(&writer, "\n", NULL);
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
        add_place(probe, function);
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
    if (probe->error == ENOENT && probe->spec->probe == MT_PROBE_KERNEL)
        return "the kernel has no such function";
    return mt_perf_problem("the kernel cannot probe this function%s (%s)",
                           *probe->spec->arguments ? ", or does not understand the arguments" : "",
                           strerror(probe->error));
}

static const char *begin(Probe *probe, MtPerfSource *out)
{
    static uint32_t last_number;
    for (const char *next = probe->spec->arguments; *next; next++) {
        if (*next < ' ' || *next > '~' || *next == '#' || *next == ';')
            return "its arguments have a character that they cannot have";
    }
    const char *problem = open_commands(probe->spec->probe, &probe->fd);
    if (problem)
        return problem;
    out->probe_kind = probe->spec->probe;
    out->probe = probe->number = ++last_number;
    for (MtProbeKind kind = MT_PROBE_KERNEL; kind <= MT_PROBE_USER; kind++) {
        while (remove_orphans(kind)) {
        }
        /* The killed collector may have had our pid, and ours would then be added to its probe. */
        mt_perf_probe_remove(kind, probe->number);
    }
    return NULL;
}

static const char *finish(Probe *probe, const char *problem, MtPerfSource *out)
{
    mt_close_if_open(&probe->fd);
    if (problem || !probe->added)
        return problem ? problem : explain(probe);
    char name[48];
    snprintf(name, sizeof name, GROUP_PREFIX "%d:p%u", (int)getpid(), probe->number);
    return mt_perf_tracepoint_find(name, probe->spec, out);
}

const char *mt_perf_probe_add(const MtPerfSpec *spec, const char *place, MtPerfSource *out)
{
    Probe probe = { .fd = -1, .spec = spec };
    const char *problem = begin(&probe, out);
    if (!problem)
        add_place(&probe, place);
    return finish(&probe, problem, out);
}

const char *mt_perf_kprobe_add(MtPerf *perf, const MtPerfSpec *spec, MtPerfSource *out)
{
    const char *function = mt_perf_spec_probed_function(spec);
    if (!*function)
        return "a kprobe needs the name of a kernel function";
    if (!strpbrk(function, "*?"))
        return mt_perf_probe_add(spec, function, out);
    Probe probe = { .fd = -1, .spec = spec };
    const char *problem = begin(&probe, out);
    return finish(&probe, problem ? problem : add_matches(perf, &probe, out), out);
}

void mt_perf_probe_remove(MtProbeKind kind, uint32_t number)
{
    remove_probe(kind, (unsigned)getpid(), number);
}
