#include "collector/model/fingerprint.h"

#include "collector/base/autoclose.h"
#include "collector/base/elf-headers.h"
#include "common/crc32.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { MAX_CODE_BYTES = 256 << 20 };

static bool read_exactly(void *fd, void *out, size_t size, uint64_t offset)
{
    return offset <= INT32_MAX && pread(*(int *)fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool add_bytes(int fd, uint64_t start, uint64_t end, uint32_t *crc)
{
    uint8_t buffer[16 << 10];
    for (size_t size; start < end; start += size) {
        size = end - start < sizeof buffer ? (size_t)(end - start) : sizeof buffer;
        if (!read_exactly(&fd, buffer, size, start))
            return false;
        *crc = mt_crc32(*crc, buffer, size);
    }
    return true;
}

static bool has_segments(const MtElfTable *table, MtCursor segments)
{
    uint8_t buffer[MT_MAX_SEGMENTS_FIELD_BYTES];
    size_t size = mt_elf_write_segments(table, buffer);
    return size == mt_cursor_left(&segments) && (!size || memcmp(buffer, segments.next, size) == 0);
}

int mt_fingerprint_file(const char *path, MtCursor segments, uint32_t *out)
{
    /* Merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -ENOENT;
    mt_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    MtElfHeaders elf;
    if (fd < 0 || !mt_elf_headers_read(read_exactly, &fd, &elf))
        return -ENOEXEC;

    MtElfTable table = mt_elf_headers_table(&elf);
    if (!has_segments(&table, segments))
        return -ESTALE;
    *out = 0;
    Elf64_Phdr load;
    for (unsigned next = 0; mt_elf_next_segment(&table, PT_LOAD, &next, &load);) {
        uint64_t start = load.p_offset > elf.end_offset ? load.p_offset : elf.end_offset;
        if ((load.p_flags & PF_X) && (load.p_filesz > MAX_CODE_BYTES ||
                                      !add_bytes(fd, start, load.p_offset + load.p_filesz, out)))
            return -EFBIG;
    }
    return 0;
}
