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

static uint16_t number_after(const char *text, const char *label)
{
    uint64_t number = 0;
    if ((text = strstr(text, label))) {
        text += strlen(label);
        mt_text_read_number(&text, 10, &number);
    }
    return (uint16_t)number;
}

static bool holds_code_address(const char *name)
{
    static const char *const names[] = { "__probe_ip", "__probe_func", "__probe_ret_ip",
                                         "call_site",  "caller",       "function" };
    for (size_t i = 0; i < MT_COUNT(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

static const char *choose_form(const char *type, const char *name, bool is_array,
                               const MtPerfSpec *spec, MtPerfField *field)
{
    if (strstr(type, "__data_loc"))
        field->place = MT_FIELD_FROM_START;
    else if (strstr(type, "__rel_loc"))
        field->place = MT_FIELD_FROM_FIELD;
    if (is_array || field->place != MT_FIELD_INLINE) {
        field->form = MT_KEY_TEXT;
        if (!strstr(type, "char") || strstr(type, "unsigned") || (!is_array && field->size != 4))
            return mt_perf_problem("the field %s is an array", name);
        return spec->is_histogram ? mt_perf_problem("the field %s is text: use by=", name) : NULL;
    }
    if (spec->is_histogram)
        field->form = MT_KEY_BUCKET;
    else if (strncmp(spec->base, "raw_syscalls:", 13) == 0 && strcmp(name, "id") == 0)
        field->form = MT_KEY_SYSCALL;
    else if (holds_code_address(name))
        field->form = MT_KEY_KERNEL_ADDRESS;
    else
        field->form = field->is_signed ? MT_KEY_SIGNED : MT_KEY_UNSIGNED;
    bool is_word = field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8;
    return is_word ? NULL : mt_perf_problem("the field %s is not a number", name);
}

static bool is_named(const char *name, const MtPerfSpec *spec)
{
    bool is_probed_function = strcmp(name, "__probe_ip") == 0 || strcmp(name, "__probe_func") == 0;
    return strcmp(name, spec->field) == 0 ||
           (is_probed_function && strcmp(spec->field, "function") == 0);
}

/* Its lines are like "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:1;". */
const char *mt_perf_field_find(char *format, const MtPerfSpec *spec, MtPerfField *out)
{
    char names[MT_SPEC_BYTES] = "";
    MtWriter others = mt_writer(names, sizeof names);
    for (char *line; (line = strsep(&format, "\n"));) {
        char *type = strsep(&line, ";");
        if (!line || strncmp(type, "\tfield:", 7) != 0)
            continue;
        char *bracket = line[-2] == ']' ? strrchr(type, '[') : NULL;
        if (bracket)
            *bracket = '\0';
        char *name = strrchr(type, ' ');
        if (!name)
            continue;
        *name++ = '\0';
        if (is_named(name, spec)) {
            *out = (MtPerfField){ .offset = number_after(line, "offset:"),
                                  .size = number_after(line, "size:"),
                                  .is_signed = number_after(line, "signed:") };
            return choose_form(type, name, bracket, spec, out);
        }
        if (strncmp(name, "common_", 7) != 0)
            mt_text_join(&others, others.size ? ", " : "", name, NULL);
    }
    return mt_perf_problem("it has no field %s; it has %s", spec->field, *names ? names : "none");
}

const char *mt_perf_tracepoint_find(const char *name, const MtPerfSpec *spec, MtPerfSource *out)
{
    const char *folder;
    const char *problem = mt_perf_tracefs(&folder);
    if (problem)
        return problem;
    int group_length = (int)strcspn(name, ":");
    char format[4096];
    int length = mt_perf_read_text(format, sizeof format, "%s/events/%.*s/%s/format", folder,
                                   group_length, name, &name[group_length + 1]);
    if (length == -EACCES || length == -EPERM)
        return "tracefs cannot be read: run the collector as root";
    out->attr.type = MT_TYPE_TRACEPOINT;
    out->attr.config = number_after(format, "\nID: ");
    if (out->attr.config)
        return *spec->field ? mt_perf_field_find(format, spec, &out->field) : NULL;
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
