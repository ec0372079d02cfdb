#include "collector/attach/shim-file.h"

#include "collector/base/autoclose.h"
#include "collector/perf/elf-module.h"
#include "common/arch/arch.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum { MAX_FILLED_BYTES = 8 << 20, MAX_TOTAL_BYTES = 64 << 20 };

/* It takes the place of the padding in the header, and e_shoff then leads to the parts. */
static const char signature[EI_NIDENT - EI_PAD] = "memtra";

static const MtArchRelocations types = { MT_ARCH_RELOCATIONS };

static bool read_file(void *fd, void *out, size_t size, uint64_t offset)
{
    return pread(*(const int *)fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool holds(const MtShimFile *shim, uint64_t offset, size_t size)
{
    return offset <= shim->filled_bytes && size <= shim->filled_bytes - offset;
}

static bool read_image(void *context, void *out, size_t size, uint64_t offset)
{
    const MtShimFile *shim = context;
    if (holds(shim, offset, size))
        memcpy(out, &shim->image[offset], size);
    return holds(shim, offset, size);
}

static bool measure(MtShimFile *shim)
{
    const size_t page_mask = (size_t)getpagesize() - 1;
    const MtElfTable table = mt_elf_headers_table(&shim->elf);
    Elf64_Phdr load;
    for (unsigned next = 0; mt_elf_next_segment(&table, PT_LOAD, &next, &load);) {
        if (load.p_vaddr < shim->total_bytes || load.p_vaddr > MAX_FILLED_BYTES ||
            load.p_filesz > MAX_FILLED_BYTES || load.p_memsz > MAX_TOTAL_BYTES ||
            load.p_filesz > load.p_memsz || (shim->code_bytes && !(load.p_flags & PF_W)))
            return false;
        if (!shim->code_bytes && load.p_flags & PF_W) {
            shim->code_bytes = (shim->total_bytes + page_mask) & ~page_mask;
            if (shim->code_bytes > load.p_vaddr)
                return false;
        }
        shim->filled_bytes = (size_t)(load.p_vaddr + load.p_filesz);
        shim->total_bytes = (size_t)(load.p_vaddr + load.p_memsz);
    }
    shim->total_bytes = (shim->total_bytes + page_mask) & ~page_mask;
    return shim->code_bytes;
}

static bool lay_out(MtShimFile *shim, int fd)
{
    const MtElfTable table = mt_elf_headers_table(&shim->elf);
    Elf64_Phdr segment;
    for (unsigned next = 0; mt_elf_next_segment(&table, PT_LOAD, &next, &segment);) {
        if (!read_file(&fd, &shim->image[segment.p_vaddr], (size_t)segment.p_filesz,
                       segment.p_offset))
            return false;
    }
    shim->hash = mt_hash_bytes(0, shim->image, shim->filled_bytes);
    return mt_elf_next_segment(&table, PT_DYNAMIC, &(unsigned){ 0 }, &segment) &&
           mt_dynamic_open(read_image, shim, 0, (uintptr_t)segment.p_vaddr, &shim->dynamic);
}

typedef struct {
    MtShimFile *shim;
    const MtTarget *target;
    uintptr_t base;
    bool is_first; /* The addends are still as in the file. */
} Relocator;

/* The shim's imports are weak. */
static uintptr_t find_import(const Relocator *relocator, const char *name)
{
    ElfW(Sym) symbol;
    const MtTargetFile *file = mt_target_find(relocator->target, name, &symbol);
    return file ? file->dynamic.bias + symbol.st_value : 0;
}

/* The first pass gives each word its value for address 0, and the second adds the base to those
 * that lead into the shim. */
static bool relocate(void *context, const MtRelocation *relocation)
{
    const Relocator *relocator = context;
    MtShimFile *shim = relocator->shim;
    uint32_t type = relocation->type;
    bool adds = type == types.relative || type == types.absolute || type == MT_RELOCATION_ADD_BIAS;
    bool sets =
        type == types.data_slot || type == types.call_slot || type == MT_RELOCATION_GOT_SYMBOL;
    uintptr_t word;
    ElfW(Sym) symbol = { .st_shndx = SHN_ABS };
    char name[MT_MAX_SYMBOL_NAME_BYTES] = "";
    if (!type)
        return true;
    if ((!adds && !sets && type != types.thread_offset) ||
        !read_image(shim, &word, sizeof word, relocation->place) ||
        (relocation->symbol &&
         !mt_dynamic_symbol(&shim->dynamic, relocation->symbol, &symbol, name)))
        return false;

    bool lists_files = strcmp(name, "dl_iterate_phdr") == 0;
    if (type == types.thread_offset) {
        word = MT_NO_TLS_OFFSET;
    } else if (relocator->is_first) {
        word = !adds ? 0 : relocation->has_addend ? relocation->addend : word;
        word += symbol.st_shndx != SHN_UNDEF ? symbol.st_value
                : lists_files                ? 0
                                             : find_import(relocator, name);
    } else if (lists_files) {
        word = relocator->base + shim->list_files;
    } else if (symbol.st_shndx != SHN_UNDEF) {
        word += relocator->base;
    }
    memcpy(&shim->image[relocation->place], &word, sizeof word);
    return true;
}

MtShimParts mt_shim_file_parts(const MtShimFile *shim)
{
    MtShimParts parts;
    memcpy(&parts, &shim->image[shim->parts], sizeof parts);
    return parts;
}

static bool find_parts(MtShimFile *shim, const MtTarget *target)
{
    ElfW(Sym) symbol;
    if (!mt_dynamic_find(&shim->dynamic, MT_SHIM_PARTS_SYMBOL, &symbol) ||
        symbol.st_size != sizeof(MtShimParts) ||
        !holds(shim, symbol.st_value, sizeof(MtShimParts)) ||
        !mt_dynamic_visit_relocations(&shim->dynamic, relocate,
                                      &(Relocator){ shim, target, .is_first = true }))
        return false;
    shim->parts = symbol.st_value;
    shim->list_files = (uintptr_t)mt_shim_file_parts(shim).list_files;
    return mt_shim_file_parts(shim).layout == MT_ATTACHMENT_LAYOUT;
}

bool mt_shim_file_open(MtShimFile *shim, const char *path, MtTarget *target)
{
    *shim = (MtShimFile){ 0 };
    mt_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return mt_target_fail(target, "cannot open %s: %s", path, strerror(errno));
    uint8_t start[sizeof(Elf64_Ehdr)];
    if (!read_file(&fd, start, sizeof start, 0) ||
        strcmp(mt_elf_arch_name(mt_cursor(start, sizeof start)), MT_ARCH_NAME) != 0 ||
        !mt_elf_headers_read(read_file, &fd, &shim->elf) || !measure(shim))
        return mt_target_fail(target, "%s is not a library for " MT_ARCH_NAME, path);
    shim->image = mt_budget_take(shim->filled_bytes);
    if (!shim->image)
        return mt_target_fail(target, "the collector has no room to read %s", path);
    return (lay_out(shim, fd) && find_parts(shim, target)) ||
           mt_target_fail(target, "%s is damaged, or of another version than memtraced", path);
}

void mt_shim_file_close(MtShimFile *shim)
{
    mt_budget_give_back(shim->image, shim->filled_bytes);
    shim->image = NULL;
}

bool mt_shim_file_write(MtShimFile *shim, MtTarget *target, uintptr_t base)
{
    bool is_written = mt_dynamic_visit_relocations(&shim->dynamic, relocate,
                                                   &(Relocator){ shim, target, .base = base });
    const MtElfTable table = mt_elf_headers_table(&shim->elf);
    Elf64_Phdr load;
    for (unsigned next = 0; is_written && mt_elf_next_segment(&table, PT_LOAD, &next, &load);)
        is_written = mt_memory_write(&target->memory, base + (uintptr_t)load.p_vaddr,
                                     &shim->image[load.p_vaddr], (size_t)load.p_filesz);
    return is_written || mt_target_fail(target, "the shim could not be written to its memory");
}

bool mt_shim_file_sign(const MtShimFile *shim, const MtTarget *target, uintptr_t base)
{
    ElfW(Ehdr) header;
    memcpy(&header, shim->image, sizeof header);
    memcpy(&header.e_ident[EI_PAD], signature, sizeof signature);
    header.e_shoff = shim->parts;
    return mt_memory_write(&target->memory, base, &header, sizeof header);
}

bool mt_shim_is_at(const MtTarget *target, uintptr_t base, MtShimParts *out)
{
    ElfW(Ehdr) header;
    return mt_memory_read(&target->memory, base, &header, sizeof header) &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           memcmp(&header.e_ident[EI_PAD], signature, sizeof signature) == 0 &&
           mt_memory_read(&target->memory, base + header.e_shoff, out, sizeof *out);
}
