#include "preload/base/loaded-elf.h"

#include "common/arch/arch.h"
#include "common/format.h"
#include "common/record.h"

#ifndef PT_ARM_EXIDX
#define PT_ARM_EXIDX (PT_LOPROC + 1)
#endif

typedef ElfW(Phdr) Header;

static bool is_readable_load(const Header *header)
{
    return header->p_type == PT_LOAD && (header->p_flags & PF_R);
}

static const Header *load_holding(const MtImage *image, uintptr_t address, size_t size)
{
    for (unsigned i = 0; i < image->header_count; i++) {
        const Header *load = &image->headers[i];
        uintptr_t offset = address - image->bias - load->p_vaddr;
        if (is_readable_load(load) && offset < load->p_filesz && size <= load->p_filesz - offset)
            return load;
    }
    return NULL;
}

bool mt_image_has_code_at(const MtImage *image, uintptr_t address)
{
    const Header *load = load_holding(image, address, 1);
    return load && (load->p_flags & PF_X);
}

bool mt_image_from_mapping(const MtMapping *mapping, uintptr_t address, MtImage *out)
{
    uintptr_t start = (uintptr_t)mapping->header_start;
    size_t size = (size_t)(mapping->header_end - mapping->header_start);
    const ElfW(Ehdr) *elf = (const void *)start;
    if (size < sizeof *elf || memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 ||
        elf->e_phentsize != sizeof(Header) || elf->e_phoff % sizeof(uintptr_t) ||
        elf->e_phoff > size || elf->e_phnum * sizeof(Header) > size - elf->e_phoff)
        return false;
    *out =
        (MtImage){ .headers = (const void *)(start + elf->e_phoff), .header_count = elf->e_phnum };

    /* The mapping of the file's first bytes is the first segment's, or with some linkers a later
     * one's that shares its page in the file. */
    for (unsigned i = 0; i < out->header_count; i++) {
        const Header *load = &out->headers[i];
        if (load->p_type != PT_LOAD || load->p_offset >= size)
            continue;
        out->bias = start + load->p_offset - load->p_vaddr;
        const Header *code = load_holding(out, address, 1);
        if (code && (code->p_flags & PF_X) && out->bias + code->p_vaddr >= start)
            return true;
    }
    return false;
}

uintptr_t mt_image_segment(const MtImage *image, unsigned type)
{
    for (unsigned i = 0; i < image->header_count; i++) {
        if (image->headers[i].p_type == type)
            return image->bias + image->headers[i].p_vaddr;
    }
    return 0;
}

void mt_image_describe(const MtImage *image, MtModule *out)
{
    *out = (MtModule){ .eh_frame_hdr = mt_image_segment(image, PT_GNU_EH_FRAME) };
    for (unsigned i = 0; i < image->header_count; i++) {
        const Header *header = &image->headers[i];
        uintptr_t start = image->bias + header->p_vaddr;
        if (is_readable_load(header) && out->segment_count < MT_MAX_SEGMENTS) {
            out->segments[out->segment_count++] = (MtSegment){
                .memory = { start, header->p_filesz, (const uint8_t *)start },
                .executable = header->p_flags & PF_X,
            };
            const ElfW(Ehdr) *elf = (const void *)start;
            if (header->p_offset == 0 && header->p_filesz >= sizeof *elf && elf->e_entry)
                out->entry = image->bias + elf->e_entry;
        }
        if (MT_ARCH_HAS_EXIDX && header->p_type == PT_ARM_EXIDX) {
            out->exidx = start;
            out->exidx_bytes = header->p_memsz;
        }
    }
}

static MtSpan build_id_among(MtCursor notes, size_t alignment)
{
    while (mt_cursor_left(&notes) >= sizeof(ElfW(Nhdr))) {
        const uint8_t *start = notes.next;
        ElfW(Nhdr) note;
        memcpy(&note, mt_cursor_take(&notes, sizeof note).next, sizeof note);
        const uint8_t *name = mt_cursor_take(&notes, note.n_namesz).next;
        mt_cursor_take(&notes, (size_t)(start - notes.next) & (alignment - 1));
        const uint8_t *value = mt_cursor_take(&notes, note.n_descsz).next;
        if (!notes.failed && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
            memcmp(name, "GNU", 4) == 0 && note.n_descsz <= MT_MAX_BUILD_ID_BYTES)
            return (MtSpan){ (uintptr_t)value, note.n_descsz, value };
        mt_cursor_take(&notes, (size_t)(start - notes.next) & (alignment - 1));
    }
    return (MtSpan){ 0 };
}

MtSpan mt_image_build_id(const MtImage *image)
{
    MtSpan id = { 0 };
    for (unsigned i = 0; i < image->header_count && !id.size; i++) {
        const Header *header = &image->headers[i];
        uintptr_t start = image->bias + header->p_vaddr;
        if (header->p_type == PT_NOTE && load_holding(image, start, header->p_filesz))
            id = build_id_among(mt_cursor((const void *)start, header->p_filesz),
                                header->p_align == 8 ? 8 : 4);
    }
    return id;
}

void mt_image_write_record(const MtImage *image, const char *path, MtWriter *writer)
{
    /* The segments are put together in the end of the buffer, to spare the stack. */
    enum { SEGMENTS_BYTES = 512 };
    writer->capacity -= SEGMENTS_BYTES;
    MtWriter segments = mt_writer(writer->data + writer->capacity, SEGMENTS_BYTES);
    for (unsigned i = 0; i < image->header_count; i++) {
        const Header *load = &image->headers[i];
        if (load->p_type != PT_LOAD || mt_writer_room(&segments) < 4 * MT_MAX_VARINT_BYTES)
            continue;
        const uintptr_t fields[] = { load->p_vaddr, load->p_offset, load->p_filesz, load->p_flags };
        for (size_t field = 0; field < sizeof fields / sizeof *fields; field++)
            mt_writer_varint(&segments, fields[field]);
    }
    MtSpan id = mt_image_build_id(image);
    mt_record_begin(writer, MT_RECORD_MODULE);
    mt_record_bytes(writer, MT_MODULE_PATH, path, strnlen(path, MT_PATH_BYTES - 1));
    mt_record_bytes(writer, MT_MODULE_BUILD_ID, id.bytes, id.size);
    mt_record_bytes(writer, MT_MODULE_SEGMENTS, segments.data, segments.size);
    mt_record_end(writer);
}
