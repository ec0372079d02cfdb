#include "collector/cli/refusal.h"

#include "collector/base/autoclose.h"
#include "collector/base/elf-headers.h"
#include "common/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { ARM_FLOAT_FLAGS = 0x600, MIPS_NAN_2008 = 0x400 };

static bool read_file(void *fd, void *out, size_t size, uint64_t offset)
{
    return pread(*(int *)fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool read_header(int fd, MtElfFile *out)
{
    uint8_t start[sizeof(Elf64_Ehdr)];
    return read_file(&fd, start, sizeof start, 0) &&
           mt_elf_parse(mt_cursor(start, sizeof start), out);
}

static bool has_loader(int fd)
{
    static MtElfHeaders elf;
    bool is_read = mt_elf_headers_read(read_file, &fd, &elf);
    for (unsigned i = 0; is_read && i < elf.count; i++) {
        if (elf.headers[i].p_type == PT_INTERP)
            return true;
    }
    return false;
}

static bool is_whole(int fd)
{
    static MtElfHeaders elf;
    struct stat status;
    if (!mt_elf_headers_read(read_file, &fd, &elf) || fstat(fd, &status) != 0)
        return false;
    for (unsigned i = 0; i < elf.count; i++) {
        if (elf.headers[i].p_offset + elf.headers[i].p_filesz > (uint64_t)status.st_size)
            return false;
    }
    return true;
}

bool mt_program_is_dynamic(const char *path)
{
    mt_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
    return has_loader(fd);
}

static int open_program(const char *name)
{
    if (strchr(name, '/'))
        return open(name, O_RDONLY | O_CLOEXEC);
    const char *folders = getenv("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin"; *folders;) {
        size_t length = strcspn(folders, ":");
        char path[PATH_MAX];
        MtWriter text = mt_writer(path, sizeof path - 1);
        mt_writer_bytes(&text, folders, length);
        mt_text_join(&text, length ? "/" : "", name, NULL);
        if (access(path, X_OK) == 0)
            return open(path, O_RDONLY | O_CLOEXEC);
        folders += length + (folders[length] == ':');
    }
    return -1;
}

static bool changes_identity(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                       (status.st_mode & S_ISGID && status.st_gid != getgid()));
}

static bool can_map_as_code(int fd)
{
    void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    return code != MAP_FAILED && munmap(code, 1) == 0;
}

static const char *compare_abis(const MtElfFile *program, const MtElfFile *shim)
{
    uint32_t differences = program->flags ^ shim->flags;
    if (program->machine != shim->machine || program->table.big_endian != shim->table.big_endian ||
        program->table.is_64 != shim->table.is_64 ||
        (shim->machine == EM_MIPS && differences & EF_MIPS_ABI2))
        return "libmemtrace.so is for another processor, word size or byte order than it";
    if ((shim->machine == EM_ARM && (differences & ARM_FLOAT_FLAGS) == ARM_FLOAT_FLAGS) ||
        (shim->machine == EM_MIPS && differences & MIPS_NAN_2008))
        return "libmemtrace.so has another floating-point ABI than it";
    return NULL;
}

const char *mt_refusal_explain(const char *program, const char *shim)
{
    mt_autoclose int program_fd = open_program(program);
    mt_autoclose int shim_fd = open(shim, O_RDONLY | O_CLOEXEC);
    MtElfFile program_elf, shim_elf;
    bool is_elf = read_header(program_fd, &program_elf);
    if (is_elf && !has_loader(program_fd))
        return "it is linked statically";
    if (is_elf && changes_identity(program_fd))
        return "it is setuid or setgid";
    if (shim_fd < 0)
        return "libmemtrace.so cannot be read";
    if (!read_header(shim_fd, &shim_elf) || !is_whole(shim_fd))
        return "libmemtrace.so is damaged or cut short";
    if (!can_map_as_code(shim_fd))
        return "libmemtrace.so is in a folder that does not let code run (noexec)";
    return is_elf ? compare_abis(&program_elf, &shim_elf) : NULL;
}
