#include "collector/perf/tracepoints.h"

#include "common/text.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    MtNameVisitor *visit;
    void *context;
    const char *folder;
    const char *group;
} Listing;

const char *mt_perf_tracefs(const char **folder)
{
    static const char *const folders[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
    int error = ENOENT;
    for (size_t i = 0; i < MT_COUNT(folders) && error == ENOENT; i++) {
        char path[64];
        snprintf(path, sizeof path, "%s/events", *folder = folders[i]);
        error = access(path, R_OK | X_OK) == 0 ? 0 : errno;
    }
    if (error == ENOENT)
        return "tracefs is not mounted: run mount -t tracefs nodev /sys/kernel/tracing, or before "
               "Linux 4.1 mount debugfs; the kernel needs CONFIG_FTRACE and CONFIG_EVENT_TRACING";
    return error ? mt_perf_problem("tracefs cannot be read (%s): run the collector as root",
                                   strerror(error))
                 : NULL;
}

const char *mt_perf_tracepoint_find(const char *name, const MtPerfSpec *spec, MtPerfSource *out)
{
    const char *folder;
    const char *problem = mt_perf_tracefs(&folder);
    if (problem)
        return problem;
    int group_length = (int)strcspn(name, ":");
    char format[8192];
    int length = mt_perf_read_text(format, sizeof format, "%s/events/%.*s/%s/format", folder,
                                   group_length, name, &name[group_length + 1]);
    if (length == -EACCES || length == -EPERM)
        return "tracefs cannot be read: run the collector as root";
    out->attr.type = MT_TYPE_TRACEPOINT;
    out->attr.config = mt_perf_format_number(format, "\nID: ");
    if (out->attr.config) {
        mt_perf_fields_read(format, spec, &out->fields);
        return *spec->field ? mt_perf_field_find(format, spec, &out->field) : NULL;
    }
    if (strpbrk(name, "*?"))
        return "only a kprobe can have a wildcard";
    return mt_perf_problem(
        "there is no such tracepoint; memview events lists those that there are%s",
        strstr(name, "syscalls:") ? " (see CONFIG_FTRACE_SYSCALLS)" : "");
}

static void list_tracepoint(void *context, const char *event)
{
    const Listing *listing = context;
    char name[MT_SPEC_BYTES];
    MtWriter text = mt_writer(name, sizeof name);
    mt_text_join(&text, listing->group, ":", event, NULL);
    if (strcmp(event, "enable") != 0 && strcmp(event, "filter") != 0)
        listing->visit(listing->context, name);
}

static void list_group(void *context, const char *group)
{
    Listing *listing = context;
    listing->group = group;
    if (strcmp(group, "ftrace") != 0 && strncmp(group, "memtrace_", 9) != 0)
        mt_perf_list_folder(list_tracepoint, listing, "%s/events/%s", listing->folder, group);
}

const char *mt_perf_tracepoints_list(MtNameVisitor *visit, void *context)
{
    Listing listing = { .visit = visit, .context = context };
    const char *problem = mt_perf_tracefs(&listing.folder);
    if (!problem)
        mt_perf_list_folder(list_group, &listing, "%s/events", listing.folder);
    return problem;
}
