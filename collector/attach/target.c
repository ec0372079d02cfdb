#include "collector/attach/target.h"

#include "collector/base/autoclose.h"
#include "collector/base/procfs.h"
#include "collector/perf/elf-module.h"
#include "common/arch/arch.h"

#include "collector/base/obstacles.h"
#include "collector/pause/deadline.h"
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FILES = 4096 };

bool mt_target_fail(MtTarget *target, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(target->problem, sizeof target->problem, format, arguments);
    va_end(arguments);
    return false;
}

bool mt_target_is_in_time(MtTarget *target)
{
    return mt_deadline_now_us() < target->memory.expires_us ||
           mt_target_fail(target,
                          "the loader's tables in it are damaged, or take too long to read");
}

static bool fail_for_room(MtTarget *target)
{
    return mt_target_fail(target, "the collector has no room to list its files");
}

static bool is_stopped(const MtTarget *target)
{
    char status[256] = "";
    mt_procfs_read_text(target->task, "status", status, sizeof status);
    return strstr(status, "\nState:\tT");
}

static bool is_of_our_abi(MtTarget *target)
{
    mt_autoclose int fd = mt_procfs_open(target->task, "exe");
    uint8_t start[sizeof(Elf64_Ehdr)];
    if (fd < 0 || read(fd, start, sizeof start) != sizeof start)
        return mt_target_fail(target, "its executable cannot be read");
    const char *abi = mt_elf_arch_name(mt_cursor(start, sizeof start));
    return strcmp(abi, MT_ARCH_NAME) == 0 ||
           mt_target_fail(target, "it is built for %s, and this memtraced for " MT_ARCH_NAME,
                          *abi ? abi : "another processor");
}

typedef struct {
    MtTarget *target;
    uintptr_t header;
} HeaderReader;

static bool read_from_header(void *context, void *out, size_t size, uint64_t offset)
{
    const HeaderReader *reader = context;
    return mt_memory_read_cached(&reader->target->memory, out, size, reader->header + offset);
}

bool mt_target_read_headers(MtTarget *target, uintptr_t header, MtElfHeaders *out)
{
    return header && mt_elf_headers_read(read_from_header, &(HeaderReader){ target, header }, out);
}

/* A program that was started as `ld.so program` is the loader, as far as the kernel knows. */
static uintptr_t find_loader_header(const MtTarget *target)
{
    mt_autoclose int fd = mt_procfs_open(target->task, "auxv");
    uintptr_t loader = 0, headers = 0;
    for (uintptr_t pair[2]; fd >= 0 && read(fd, pair, sizeof pair) == sizeof pair;) {
        loader = pair[0] == AT_BASE ? pair[1] : loader;
        headers = pair[0] == AT_PHDR ? pair[1] : headers;
    }
    return loader ? loader : headers & -(uintptr_t)getpagesize();
}

/* The executable's own pointer to this record is in another place on each processor. */
static bool find_debug_record(MtTarget *target)
{
    target->loader_header = find_loader_header(target);
    MtElfHeaders elf;
    if (!mt_target_read_headers(target, target->loader_header, &elf))
        return false;
    const MtElfTable table = mt_elf_headers_table(&elf);
    Elf64_Phdr load, section;
    if (!mt_elf_next_segment(&table, PT_LOAD, &(unsigned){ 0 }, &load) ||
        !mt_elf_next_segment(&table, PT_DYNAMIC, &(unsigned){ 0 }, &section))
        return false;
    uintptr_t bias = target->loader_header - (uintptr_t)(load.p_vaddr - load.p_offset);
    MtDynamic loader;
    ElfW(Sym) symbol;
    if (!mt_dynamic_open(mt_memory_read_cached, &target->memory, bias,
                         bias + (uintptr_t)section.p_vaddr, &loader))
        return false;
    if (mt_dynamic_find(&loader, "_dl_debug_addr", &symbol))
        return mt_memory_read(&target->memory, bias + symbol.st_value, &target->debug_record,
                              sizeof target->debug_record);
    target->debug_record =
        mt_dynamic_find(&loader, "_r_debug", &symbol) ? bias + symbol.st_value : 0;
    return target->debug_record;
}

/* The list can change while it is read. A file that is half there is left out. */
static bool follow_list(MtTarget *target)
{
    struct {
        uintptr_t version, first;
    } record = { 0 };
    struct {
        uintptr_t bias, name, section, next;
    } link = { 0 };
    mt_memory_read(&target->memory, target->debug_record, &record, sizeof record);
    for (uintptr_t at = record.first, count = 0;
         at && count < MAX_FILES && mt_memory_read(&target->memory, at, &link, sizeof link);
         at = link.next, count++) {
        MtTargetFile file = { .section = link.section };
        if (!mt_dynamic_open(mt_memory_read_cached, &target->memory, link.bias, link.section,
                             &file.dynamic))
            continue;
        if (!mt_array_reserve(&target->files, target->files.count + 1))
            return fail_for_room(target);
        target->files.items[target->files.count++] = file;
    }
    return true;
}

/* A mapping of a file's first bytes. */
typedef struct {
    uintptr_t start;
    uint64_t file;
} Beginning;

typedef struct {
    MtTarget *target;
    MT_ARRAY(Beginning) beginnings;
    bool lacks_room;
} Survey;

/* Other mappings can lie between a file's parts, and a small file maps its first page twice. */
static uintptr_t find_header(const Survey *survey, const MtTargetFile *file, const MtMapsLine *line)
{
    for (uint32_t i = 0; line->file && i < survey->beginnings.count; i++) {
        const Beginning *beginning = &survey->beginnings.items[i];
        if (beginning->file == line->file && beginning->start >= file->dynamic.bias)
            return beginning->start;
    }
    return line->file ? 0 : (uintptr_t)line->start; /* The vDSO is in one piece. */
}

static void note_mapping(void *context, const MtMapsLine *line)
{
    Survey *survey = context;
    MtTarget *target = survey->target;
    if (line->executable && !line->writable && !*line->path) {
        uintptr_t *start = mt_array_push(&target->bare_code);
        survey->lacks_room |= !start;
        if (start)
            *start = (uintptr_t)line->start;
    }
    if (line->file && !line->offset) {
        Beginning *beginning = mt_array_push(&survey->beginnings);
        survey->lacks_room |= !beginning;
        if (beginning)
            *beginning = (Beginning){ (uintptr_t)line->start, line->file };
    }
    for (uint32_t i = 0; i < target->files.count; i++) {
        MtTargetFile *file = &target->files.items[i];
        if (file->section < line->start || file->section >= line->end)
            continue;
        uint32_t bytes = (uint32_t)strlen(line->path) + 1;
        if (!mt_array_reserve(&target->paths, target->paths.count + bytes)) {
            survey->lacks_room = true;
            return;
        }
        file->header = find_header(survey, file, line);
        file->path = target->paths.count;
        memcpy(&target->paths.items[file->path], line->path, bytes);
        target->paths.count += bytes;
    }
}

/* Start-up files come first in the list, and the loader and libc are among them. */
static uint32_t count_lasting_files(const MtTarget *target)
{
    uint32_t count = 0;
    bool has_libc = false;
    for (uint32_t i = 0; i < target->files.count; i++) {
        const MtTargetFile *file = &target->files.items[i];
        ElfW(Sym) symbol;
        bool is_libc = !has_libc && mt_dynamic_find(&file->dynamic, "__errno_location", &symbol) &&
                       mt_dynamic_find(&file->dynamic, "getenv", &symbol);
        has_libc |= is_libc;
        if (is_libc || file->header == target->loader_header)
            count = i + 1;
    }
    return count;
}

bool mt_target_list_files(MtTarget *target)
{
    mt_memory_forget(&target->memory);
    target->files.count = target->paths.count = target->bare_code.count = 0;
    Survey survey = { .target = target };
    if (!follow_list(target))
        return false;
    bool is_read = mt_procfs_visit_maps(target->task, note_mapping, &survey);
    mt_array_clear(&survey.beginnings);
    if (!is_read)
        return mt_target_fail(target, "it has ended");
    target->lasting_count = count_lasting_files(target);
    if (survey.lacks_room)
        return fail_for_room(target);
    if (!mt_target_is_in_time(target))
        return false;
    return (target->lasting_count && target->paths.count) ||
           mt_target_fail(target, "it is just starting or ending; try again");
}

const MtTargetFile *mt_target_find(const MtTarget *target, const char *name, ElfW(Sym) * symbol)
{
    for (uint32_t i = 0; i < target->lasting_count; i++) {
        if (mt_dynamic_find(&target->files.items[i].dynamic, name, symbol))
            return &target->files.items[i];
    }
    return NULL;
}

bool mt_target_open(MtTarget *target, uint32_t pid)
{
    *target = (MtTarget){ .pid = pid, .task = mt_procfs_find_living_task(pid), .memory.fd = -1 };
    if (!target->task)
        return mt_target_fail(target, "it has ended");
    if (pid == (uint32_t)getpid())
        return mt_target_fail(target, "it is the collector itself");
    int error = mt_memory_open(&target->memory, target->task);
    if (mt_pause_find_obstacle(pid, error, target->problem, sizeof target->problem) ||
        !is_of_our_abi(target))
        return false;
    if (is_stopped(target))
        return mt_target_fail(target, "it is stopped; send it SIGCONT first");
    if (!find_debug_record(target))
        return mt_target_fail(target, "it is linked statically, so it has no calls to redirect; "
                                      "memtraced inspect can read its heap");
    return mt_target_list_files(target);
}

void mt_target_close(MtTarget *target)
{
    mt_memory_close(&target->memory);
    mt_array_clear(&target->files);
    mt_array_clear(&target->paths);
    mt_array_clear(&target->bare_code);
}
