#include "collector/measure/kernel-texts.h"

#include "collector/base/procfs.h"
#include "common/text.h"

#include <stdio.h>
#include <string.h>

static bool find_bytes(const char *text, const char *label, uint64_t *out)
{
    uint64_t kib;
    if (!mt_procfs_find_number(text, label, 10, &kib))
        return false;
    *out = kib * 1024;
    return true;
}

bool mt_parse_status(const char *text, MtKernelStatus *out)
{
    *out = (MtKernelStatus){ 0 };
    out->splits_rss = find_bytes(text, "\nRssAnon:", &out->anonymous_bytes) &&
                      find_bytes(text, "\nRssShmem:", &out->shared_bytes);
    find_bytes(text, "\nVmSwap:", &out->swapped_bytes);
    return find_bytes(text, "\nVmSize:", &out->address_space_bytes) && out->address_space_bytes &&
           mt_procfs_find_number(text, "\nThreads:", 10, &out->threads);
}

bool mt_parse_anonymous_pages(const char *text, uint64_t *out)
{
    enum { MAPPED, RESIDENT, BACKED, FIELDS };
    uint64_t pages[FIELDS];
    for (unsigned i = 0; i < FIELDS; i++) {
        if (!mt_text_read_number(&text, 10, &pages[i]) || *text++ != ' ')
            return false;
    }
    *out = pages[RESIDENT] > pages[BACKED] ? pages[RESIDENT] - pages[BACKED] : 0;
    return pages[MAPPED];
}

uint64_t mt_parse_soft_limit(const char *text, const char *name)
{
    uint64_t limit;
    return mt_procfs_find_number(text, name, 10, &limit) ? limit : 0;
}

/* Whether a list that is separated by commas, and ends at a colon or with its line, has `word`. */
static bool lists(const char *list, const char *word)
{
    for (;; list++) {
        size_t length = strcspn(list, ",:\n");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        list += length;
        if (*list != ',')
            return false;
    }
}

bool mt_parse_cgroup_path(const char *text, const char *controller, char *path, size_t capacity,
                          bool *is_unified)
{
    const char *found = NULL;
    for (const char *line = text; *line; line += *line == '\n') {
        const char *controllers = line + strcspn(line, ":\n");
        const char *colon =
            *controllers == ':' ? controllers + 1 + strcspn(controllers + 1, ":\n") : "";
        /* A controller that version 1 has is missing from version 2. */
        if (*colon == ':' &&
            (colon == controllers + 1 ? !found : lists(controllers + 1, controller))) {
            found = colon + 1;
            *is_unified = colon == controllers + 1;
        }
        line += strcspn(line, "\n");
    }
    size_t length = found ? strcspn(found, "\n") : 0;
    /* A group outside our namespace starts with "/..". */
    if (!length || length >= capacity || *found != '/' || strncmp(found, "/..", 3) == 0)
        return false;
    memcpy(path, found, length);
    path[length] = '\0';
    return true;
}

/* Takes the next field, in which spaces and backslashes are written in octal. */
static const char *take_field(char **line)
{
    char *field = *line;
    char *end = field + strcspn(field, " \n");
    *line = end + (*end != '\0');
    *end = '\0';
    char *out = field;
    for (const char *in = field; *in; out++) {
        bool is_escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;
        *out = (char)(is_escape ? (in[1] & 3) << 6 | (in[2] & 7) << 3 | (in[3] & 7) : *in);
        in += is_escape ? 4 : 1;
    }
    *out = '\0';
    return field;
}

size_t mt_parse_cgroup_mount(char *line, const char *controller, const char *path, char *folder,
                             size_t capacity)
{
    enum { FIELDS_BEFORE_ROOT = 3 };
    for (unsigned i = 0; i < FIELDS_BEFORE_ROOT; i++)
        take_field(&line);
    const char *root = take_field(&line);
    const char *mount_point = take_field(&line);
    while (*line && strcmp(take_field(&line), "-") != 0) {
    }
    if (strcmp(take_field(&line), controller ? "cgroup" : "cgroup2") != 0)
        return 0;
    take_field(&line);
    size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if ((controller && !lists(line, controller)) || strncmp(path, root, hidden) != 0 ||
        (path[hidden] && path[hidden] != '/'))
        return 0;
    const char *rest = strcmp(path, "/") == 0 ? "" : path + hidden;
    return (size_t)snprintf(folder, capacity, "%s%s", mount_point, rest) < capacity
               ? strlen(mount_point)
               : 0;
}

uint64_t mt_parse_reclaimable_bytes(const char *text, bool is_unified)
{
    /* Files in tmpfs are on neither list of files, and cannot be dropped. */
    static const char *const labels[2][3] = {
        { "\ntotal_inactive_file ", "\ntotal_active_file " },
        { "\ninactive_file ", "\nactive_file ", "\nslab_reclaimable " },
    };
    uint64_t sum = 0;
    for (size_t i = 0; i < 3 && labels[is_unified][i]; i++) {
        uint64_t bytes;
        sum += mt_procfs_find_number(text, labels[is_unified][i], 10, &bytes) ? bytes : 0;
    }
    return sum;
}
