#include "collector/fingerprint.h"

#include "collector/autoclose.h"
#include "common/crc32.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_CODE_BYTES = 256 << 20, MAX_HEADERS = 256 };

typedef struct {
    bool is_wide;
    uint64_t headers_offset;
    unsigned header_count;
    size_t header_bytes;
} Layout;

static bool read_exactly(int fd, void *out, size_t size, uint64_t offset)
{
    return offset <= INT32_MAX && pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool read_layout(int fd, Layout *out)
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } elf;
    if (!read_exactly(fd, &elf, sizeof elf, 0) || memcmp(elf.wide.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    if (elf.wide.e_ident[EI_CLASS] == ELFCLASS64)
        *out = (Layout){ true, elf.wide.e_phoff, elf.wide.e_phnum, sizeof(Elf64_Phdr) };
    else
        *out = (Layout){ false, elf.narrow.e_phoff, elf.narrow.e_phnum, sizeof(Elf32_Phdr) };
    return out->header_count <= MAX_HEADERS;
}

static bool read_header(int fd, const Layout *layout, unsigned index, Elf64_Phdr *out)
{
    uint64_t offset = layout->headers_offset + index * layout->header_bytes;
    if (layout->is_wide)
        return read_exactly(fd, out, sizeof *out, offset);
    Elf32_Phdr narrow;
    if (!read_exactly(fd, &narrow, sizeof narrow, offset))
        return false;
    *out = (Elf64_Phdr){ .p_type = narrow.p_type,
                         .p_flags = narrow.p_flags,
                         .p_offset = narrow.p_offset,
                         .p_vaddr = narrow.p_vaddr,
                         .p_filesz = narrow.p_filesz };
    return true;
}

static bool add_bytes(int fd, uint64_t start, uint64_t end, uint32_t *crc)
{
    uint8_t buffer[16 << 10];
    for (size_t size; start < end; start += size) {
        size = end - start < sizeof buffer ? (size_t)(end - start) : sizeof buffer;
        if (!read_exactly(fd, buffer, size, start))
            return false;
        *crc = mt_crc32(*crc, buffer, size);
    }
    return true;
}

int mt_fingerprint_file(const char *path, MtCursor segments, uint32_t *out)
{
    /* Merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -ENOENT;
    mt_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    Layout layout;
    if (fd < 0 || !read_layout(fd, &layout))
        return -ENOEXEC;

    uint64_t headers_end = layout.headers_offset + layout.header_count * layout.header_bytes;
    *out = 0;
    for (unsigned i = 0; i < layout.header_count; i++) {
        Elf64_Phdr load;
        if (!read_header(fd, &layout, i, &load))
            return -ENOEXEC;
        if (load.p_type != PT_LOAD)
            continue;
        if (mt_cursor_varint(&segments) != load.p_vaddr ||
            mt_cursor_varint(&segments) != load.p_offset ||
            mt_cursor_varint(&segments) != load.p_filesz ||
            mt_cursor_varint(&segments) != load.p_flags || segments.failed)
            return -ESTALE;
        uint64_t start = load.p_offset > headers_end ? load.p_offset : headers_end;
        if ((load.p_flags & PF_X) && (load.p_filesz > MAX_CODE_BYTES ||
                                      !add_bytes(fd, start, load.p_offset + load.p_filesz, out)))
            return -EFBIG;
    }
    return mt_cursor_left(&segments) ? -ESTALE : 0;
}
