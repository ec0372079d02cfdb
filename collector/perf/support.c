#include "collector/perf/support.h"

#include "collector/base/autoclose.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { PATH_BYTES = 512 };

#define FORMAT_INTO(buffer, format)                           \
    do {                                                      \
        va_list arguments;                                    \
        va_start(arguments, format);                          \
        vsnprintf(buffer, sizeof(buffer), format, arguments); \
        va_end(arguments);                                    \
    } while (0)

const char *mt_perf_problem(const char *format, ...)
{
    static char problem[MT_PROBLEM_BYTES];
    char text[sizeof problem];
    FORMAT_INTO(text, format);
    return memcpy(problem, text, strlen(text) + 1);
}

int mt_perf_read_text(char *out, size_t capacity, const char *format, ...)
{
    char path[PATH_BYTES];
    FORMAT_INTO(path, format);
    *out = '\0';
    mt_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    size_t length = 0;
    for (ssize_t size; (size = read(fd, &out[length], capacity - 1 - length)) > 0;)
        length += (size_t)size;
    length -= length && out[length - 1] == '\n';
    out[length] = '\0';
    return (int)length;
}

long mt_perf_sysctl(const char *name, long otherwise)
{
    char text[24];
    bool is_read = mt_perf_read_text(text, sizeof text, "/proc/sys/kernel/%s", name) > 0;
    return is_read ? strtol(text, NULL, 10) : otherwise;
}

bool mt_perf_parse_number(const char *text, uint64_t *out)
{
    bool is_hex = text[0] == '0' && (text[1] | 0x20) == 'x';
    const char *digits = is_hex ? &text[2] : text;
    if (!*digits || digits[strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "0123456789")])
        return false;
    errno = 0;
    *out = strtoull(digits, NULL, is_hex ? 16 : 10);
    return !errno;
}

bool mt_perf_read_range(const char **text, uint64_t *first, uint64_t *last)
{
    if (!mt_text_read_number(text, 10, first))
        return false;
    *last = *first;
    if (**text == '-') {
        ++*text;
        mt_text_read_number(text, 10, last);
    }
    *text += **text == ',';
    return true;
}

int mt_perf_list_folder(MtNameVisitor *visit, void *context, const char *format, ...)
{
    char path[PATH_BYTES];
    FORMAT_INTO(path, format);
    DIR *folder = opendir(path);
    if (!folder)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (*entry->d_name != '.')
            visit(context, entry->d_name);
    }
    closedir(folder);
    return 0;
}

void mt_perf_write_string(MtWriter *writer, const char *text)
{
    mt_writer_varint(writer, strlen(text));
    mt_writer_bytes(writer, text, strlen(text));
}
