#include "collector/perf/files.h"

#include "collector/base/autoclose.h"
#include "collector/base/clock.h"
#include "collector/base/procfs.h"
#include "collector/perf/elf-module.h"
#include "common/perf-format.h"
#include "common/text.h"

#include "collector/perf/state.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    UNUSED_LIMIT_MS = 10000, /* Scripts start the same programs again and again. */
    MAX_SPECIAL_BYTES = 64 << 10,
    RULES_BYTES = 32 << 10, /* Roughly what the unwinder keeps of a file. */
};

static size_t size_of(const char *path)
{
    return sizeof(MtPerfFile) + strlen(path) + 1;
}

static MtPerfFile *find_or_add(MtPerf *perf, const char *path, const void *version,
                               size_t version_bytes)
{
    uint64_t identity = mt_hash_bytes(mt_hash_bytes(0, path, strlen(path)), version, version_bytes);
    MtPerfFile *file = perf->files;
    while (file && file->identity != identity)
        file = file->next;
    if (!file && (file = mt_budget_take(size_of(path)))) {
        const char *slash = strrchr(path, '/');
        file->identity = identity;
        file->is_shim = slash && strncmp(slash, "/libmemtrace.so", 15) == 0;
        memcpy(file->path, path, strlen(path) + 1);
        file->next = perf->files;
        perf->files = file;
    }
    if (file)
        file->unused_since_ms = mt_clock.now_ms;
    return file;
}

/* uClibc may have no getauxval(). */
static unsigned long find_own_vdso(void)
{
    mt_autoclose int fd = mt_procfs_open((uint32_t)getpid(), "auxv");
    for (unsigned long entry[2]; read(fd, entry, sizeof entry) == sizeof entry;) {
        if (entry[0] == AT_SYSINFO_EHDR)
            return entry[1];
    }
    return 0;
}

/* Reading another process takes the right to trace it, so our own vDSO stands in where it can. */
static bool copy_special(uint32_t pid, const MtMapsLine *mapping, bool is_wide, uint8_t *out)
{
    size_t size = (size_t)(mapping->end - mapping->start);
    mt_autoclose int fd = mt_procfs_open(pid, "mem");
    if (fd >= 0 && pread(fd, out, size, (off_t)mapping->start) == (ssize_t)size)
        return true;
    mt_autoclose int own_fd = mt_procfs_open((uint32_t)getpid(), "mem");
    return strcmp(mapping->path, MT_PERF_VDSO_PATH) == 0 && is_wide == (sizeof(void *) == 8) &&
           pread(own_fd, out, size, (off_t)find_own_vdso()) == (ssize_t)size;
}

/* The kernel has one for 32-bit processes, and one for the others. */
static MtPerfFile *find_special(MtPerf *perf, uint32_t pid, const MtMapsLine *mapping)
{
    uint64_t size = mapping->end - mapping->start;
    const uint64_t version[] = { size, mapping->start > UINT32_MAX };
    MtPerfFile *file = find_or_add(perf, mapping->path, version, sizeof version);
    if (!file || file->bytes || file->is_opened || size > MAX_SPECIAL_BYTES)
        return file;
    uint8_t *copy = mt_budget_take((size_t)size);
    if (copy && copy_special(pid, mapping, version[1], copy)) {
        file->bytes = copy;
        file->size = (size_t)size;
        file->is_copy = true;
    } else {
        mt_budget_give_back(copy, (size_t)size);
    }
    return file;
}

/* The first way also reaches a file that has been deleted, and the second one in a chroot. */
static bool locate(uint32_t pid, const MtMapsLine *mapping, char *path, size_t capacity,
                   struct stat *status)
{
    for (int way = 0; way < (mapping->is_deleted ? 1 : 3); way++) {
        if (way == 0)
            snprintf(path, capacity, "/proc/%u/map_files/%llx-%llx", pid,
                     (unsigned long long)mapping->start, (unsigned long long)mapping->end);
        else if (way == 1)
            snprintf(path, capacity, "/proc/%u/root%s", pid, mapping->path);
        else
            mt_text_copy(path, capacity, mapping->path);
        /* By now the process may have something else at that address. */
        char target[MT_PATH_BYTES] = "";
        if (way == 0 &&
            (readlink(path, target, sizeof target - 1) < 0 || !strstr(target, mapping->path)))
            continue;
        /* Merely opening a device can have effects. */
        if (stat(path, status) == 0 && S_ISREG(status->st_mode))
            return true;
    }
    return false;
}

static MtPerfFile *find_regular(MtPerf *perf, uint32_t pid, const MtMapsLine *mapping)
{
    char path[MT_PATH_BYTES + 32];
    struct stat status;
    if (!locate(pid, mapping, path, sizeof path, &status))
        return find_or_add(perf, mapping->path, "", 0);
    const uint64_t version[] = { status.st_dev, status.st_ino, (uint64_t)status.st_size,
                                 (uint64_t)status.st_mtim.tv_sec,
                                 (uint64_t)status.st_mtim.tv_nsec };
    MtPerfFile *file = find_or_add(perf, mapping->path, version, sizeof version);
    if (!file || file->bytes || file->is_opened || (uint64_t)status.st_size > SIZE_MAX)
        return file;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    mt_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    /* If it shrinks, the collector's SIGBUS handler puts zeros in its place. A private mapping
     * would get the breakpoints of uprobes. */
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, fd, 0);
    if (fd >= 0 && bytes != MAP_FAILED) {
        file->bytes = bytes;
        file->size = (size_t)status.st_size;
    }
    return file;
}

MtPerfFile *mt_perf_file_find(MtPerf *perf, uint32_t pid, const MtMapsLine *mapping)
{
    const char *path = mapping->path;
    if (strcmp(path, MT_PERF_VDSO_PATH) == 0 || strcmp(path, "[sigpage]") == 0)
        return find_special(perf, pid, mapping);
    bool is_file = path[0] == '/' && path[1] != '/' && strlen(path) < MT_PATH_BYTES;
    return is_file ? find_regular(perf, pid, mapping) : NULL;
}

static void find_code_segments(MtPerfFile *file, const MtElfHeaders *elf)
{
    MtElfTable table = mt_elf_headers_table(elf);
    Elf64_Phdr load;
    for (unsigned next = 0, count = 0;
         count < MT_MAX_CODE_SEGMENTS && mt_elf_next_segment(&table, PT_LOAD, &next, &load);) {
        if (load.p_flags & PF_X) {
            file->code[count].offset = load.p_offset;
            file->code[count].size = load.p_filesz;
            file->code[count++].address = load.p_vaddr;
        }
    }
}

void mt_perf_file_open(MtPerf *perf, MtPerfFile *file, const MtArch *arch)
{
    if (file->is_opened)
        return;
    file->is_opened = true;
    MtCursor bytes = mt_cursor(file->bytes, file->size);
    MtElfHeaders elf;
    bool is_elf = mt_elf_headers_from(bytes, &elf);
    file->module = is_elf ? mt_elf_module(perf, file->path, bytes, &elf)
                          : mt_elf_module_without_file(perf, file->path, (MtCursor){ 0 });
    if (is_elf)
        find_code_segments(file, &elf);
    if (!(is_elf || (file->is_copy && arch)) || !mt_budget_charge(RULES_BYTES))
        return;
    if (is_elf ? mt_unwind_file_new(file->bytes, file->size, &file->unwind)
               : mt_unwind_file_new_bare(arch, file->bytes, file->size, &file->unwind)) {
        file->unwind = NULL;
        mt_budget_refund(RULES_BYTES);
    }
}

uint64_t mt_perf_file_address(const MtPerfFile *file, uint64_t offset)
{
    for (unsigned i = 0; i < MT_MAX_CODE_SEGMENTS; i++) {
        /* A call at the very end returns to just past it. */
        if (file->code[i].size && offset - file->code[i].offset <= file->code[i].size + 1)
            return offset - file->code[i].offset + file->code[i].address;
    }
    return offset;
}

const char *mt_perf_file_arch(const MtPerfFile *file)
{
    return mt_elf_arch_name(mt_cursor(file->bytes, file->size));
}

static void free_file(MtPerfFile *file)
{
    if (file->unwind)
        mt_budget_refund(RULES_BYTES);
    mt_unwind_file_free(file->unwind);
    void *bytes = (void *)(uintptr_t)file->bytes;
    if (file->is_copy)
        mt_budget_give_back(bytes, file->size);
    else if (bytes)
        munmap(bytes, file->size);
    mt_budget_give_back(file, size_of(file->path));
}

void mt_perf_files_tend(MtPerf *perf, bool at_once)
{
    for (MtPerfFile **link = &perf->files, *file; (file = *link);) {
        if (file->users)
            file->unused_since_ms = mt_clock.now_ms;
        if (!file->users &&
            (at_once || mt_clock.now_ms - file->unused_since_ms > UNUSED_LIMIT_MS)) {
            *link = file->next;
            free_file(file);
        } else {
            link = &file->next;
        }
    }
}
