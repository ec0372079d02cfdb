#include "common/unwind/sample/file.h"

#include "common/elf/headers.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { COMPRESSED_SECTION = 0x800 }; /* SHF_COMPRESSED, which an old elf.h lacks. */

typedef struct {
    MtSpan file; /* By offset. */
    MtElfFile header;
} Elf;

/* Returns 0 outside the file. */
static uint64_t read_number(const Elf *elf, uint64_t offset, unsigned size)
{
    const uint8_t *bytes =
        offset < elf->file.size ? mt_span_at(&elf->file, (MtAddress)offset, size) : NULL;
    return bytes ? mt_elf_number(bytes, size, elf->header.table.big_endian) : 0;
}

#define FIELD_OF(elf, start, type, name) \
    read_number(elf, (start) + offsetof(type, name), sizeof((type *)0)->name)
#define FIELD(elf, start, type, name)                                     \
    ((elf)->header.table.is_64 ? FIELD_OF(elf, start, Elf64_##type, name) \
                               : FIELD_OF(elf, start, Elf32_##type, name))

/* Returns an empty span unless the part is in the file, and its addresses don't wrap round. */
static MtSpan part_of(const Elf *elf, uint64_t offset, uint64_t size, uint64_t address)
{
    const MtSpan *file = &elf->file;
    if (offset > file->size || size > file->size - offset || size > UINTPTR_MAX - address)
        return (MtSpan){ 0 };
    return (MtSpan){ (MtAddress)address, (size_t)size, file->bytes + offset };
}

static void read_segments(const Elf *elf, MtModule *out)
{
    for (unsigned i = 0; i < elf->header.table.count; i++) {
        Elf64_Phdr segment;
        mt_elf_segment_at(&elf->header.table, i, &segment);
        MtSpan part = part_of(elf, segment.p_offset, segment.p_filesz, segment.p_vaddr);
        if (segment.p_type == PT_LOAD && part.size && out->segment_count < MT_MAX_SEGMENTS) {
            out->segments[out->segment_count++] = (MtSegment){ part, segment.p_flags & PF_X };
        } else if (segment.p_type == PT_GNU_EH_FRAME) {
            out->eh_frame_hdr = part.start;
        } else if (segment.p_type == PT_ARM_EXIDX) {
            /* Other machines use the same number, but their unwinders never read the index. */
            out->exidx = part.start;
            out->exidx_bytes = part.size;
        }
    }
}

static MtSpan section_at(const Elf *elf, uint64_t header)
{
    if (FIELD(elf, header, Shdr, sh_type) == SHT_NOBITS ||
        FIELD(elf, header, Shdr, sh_flags) & COMPRESSED_SECTION)
        return (MtSpan){ 0 };
    return part_of(elf, FIELD(elf, header, Shdr, sh_offset), FIELD(elf, header, Shdr, sh_size),
                   FIELD(elf, header, Shdr, sh_addr));
}

static void read_sections(const Elf *elf, MtUnwindFile *self)
{
    uint64_t header = FIELD(elf, 0, Ehdr, e_shoff), size = FIELD(elf, 0, Ehdr, e_shentsize);
    MtView names = { .span = section_at(elf, header + FIELD(elf, 0, Ehdr, e_shstrndx) * size) };
    for (uint64_t left = FIELD(elf, 0, Ehdr, e_shnum); left--; header += size) {
        MtAddress name = names.span.start + (MtAddress)FIELD(elf, header, Shdr, sh_name);
        if (MT_VIEW_MATCHES(&names, name, ".debug_frame\0"))
            self->debug_frame = (MtFrameIndex){ section_at(elf, header), .is_debug = true };
        else if (MT_VIEW_MATCHES(&names, name, ".eh_frame\0") && !self->module.eh_frame_hdr)
            self->eh_frame.section = section_at(elf, header);
    }
}

int mt_unwind_file_new(const void *bytes, size_t size, MtUnwindFile **out)
{
    Elf elf = { .file = { 0, size, bytes } };
    const MtElfFile *header = &elf.header;
    if (!mt_elf_parse(mt_cursor(bytes, size), &elf.header) || !header->table.entries)
        return -ENOEXEC;
    const MtArch *arch = mt_sample_arch(header->machine, header->table.is_64,
                                        header->table.big_endian, header->flags);
    if (!arch)
        return -ENOEXEC;
    MtModule module = { .entry = (MtAddress)header->entry, .elf_flags = header->flags };
    read_segments(&elf, &module);
    if (!module.segment_count)
        return -ENOEXEC;

    int error = mt_unwind_file_new_bare(arch, bytes, size, out);
    if (!error) {
        (*out)->module = module;
        read_sections(&elf, *out);
    }
    return error;
}

int mt_unwind_file_new_bare(const MtArch *arch, const void *bytes, size_t size, MtUnwindFile **out)
{
    MtUnwindFile *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    self->arch = arch;
    self->bytes = bytes;
    self->module.segments[0] = (MtSegment){ { 0, size, bytes }, true };
    self->module.segment_count = 1;
    *out = self;
    return 0;
}

void mt_unwind_file_free(MtUnwindFile *file)
{
    if (!file)
        return;
    mt_frame_index_clear(&file->debug_frame);
    mt_frame_index_clear(&file->eh_frame);
    mt_rule_cache_clear(&file->rules);
    free(file);
}

const MtArch *mt_unwind_file_arch(const MtUnwindFile *file)
{
    return file->arch;
}

bool mt_unwind_file_address_at(const MtUnwindFile *self, uint64_t offset, MtAddress *out)
{
    for (unsigned i = 0; i < self->module.segment_count; i++) {
        const MtSegment *segment = &self->module.segments[i];
        uint64_t inside = offset - (uint64_t)(segment->memory.bytes - self->bytes);
        if (segment->executable && inside < segment->memory.size) {
            *out = segment->memory.start + (MtAddress)inside;
            return true;
        }
    }
    return false;
}

void mt_unwind_file_place(const MtUnwindFile *self, MtAddress bias, MtModule *out)
{
    *out = self->module;
    for (unsigned i = 0; i < out->segment_count; i++)
        out->segments[i].memory.start += bias;
    out->entry += out->entry ? bias : 0;
    out->eh_frame_hdr += out->eh_frame_hdr ? bias : 0;
    out->exidx += out->exidx ? bias : 0;
}
