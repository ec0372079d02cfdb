#include "viewer/symbols/identity.h"

#include "viewer/symbols/architectures.h"

#include <glib/gi18n.h>

const char *mv_identity_check_arch(const char *arch, const MvElfFile *file)
{
    const GElf_Ehdr *header = &file->header;
    gboolean is_n32 = header->e_machine == EM_MIPS && (header->e_flags & EF_MIPS_ABI2);
    const MvArch *known = mv_arch_find(arch);
    if (known &&
        (header->e_machine != known->elf_machine || header->e_ident[EI_CLASS] != known->elf_class ||
         header->e_ident[EI_DATA] != known->elf_byte_order || is_n32 != known->is_mips_n32))
        return _("is for another architecture");
    return NULL;
}

const char *mv_identity_check_build_id(const char *hex, const MvElfFile *file)
{
    g_autofree char *found = mv_elf_file_dup_build_id(file);
    if (!found)
        return _("has no build id");
    return g_str_equal(found, hex) ? NULL : _("is from another build: its build id differs");
}

const char *mv_identity_check_debuglink(guint32 crc, const MvElfFile *file)
{
    guint32 found = 0;
    if (mv_elf_file_crc(file, 0, file->bytes, &found) && found == crc)
        return NULL;
    return _("is from another build: its CRC is not the one in the debug link");
}

static const GElf_Phdr *load_at(const MvElfFile *file, guint index)
{
    return &g_array_index(file->loads, GElf_Phdr, index);
}

static const char *check_fingerprint(guint32 fingerprint, const MvElfFile *file)
{
    const GElf_Ehdr *header = &file->header;
    guint64 headers_end = header->e_phoff + (guint64)header->e_phnum * header->e_phentsize;
    guint32 crc = 0;
    gboolean whole = TRUE;
    for (guint i = 0; whole && i < file->loads->len; i++) {
        const GElf_Phdr *load = load_at(file, i);
        guint64 start = MAX(load->p_offset, headers_end), end = load->p_offset + load->p_filesz;
        if ((load->p_flags & PF_X) && start < end)
            whole = mv_elf_file_crc(file, start, end - start, &crc);
    }
    if (whole && crc == fingerprint)
        return NULL;
    if (!mv_elf_file_has_code(file))
        return _("holds no code to compare, and the module has no build id");
    return whole ? _("is from another build: its code differs") : _("is damaged: it is cut short");
}

static gboolean segments_match(const MvModuleInfo *module, const MvElfFile *file)
{
    if (module->segment_count == 0 || module->segment_count != file->loads->len)
        return FALSE;
    for (guint i = 0; i < file->loads->len; i++) {
        const MvModuleSegment *segment = &module->segments[i];
        const GElf_Phdr *load = load_at(file, i);
        if (segment->address != load->p_vaddr || segment->offset != load->p_offset ||
            segment->file_bytes != load->p_filesz || segment->flags != load->p_flags)
            return FALSE;
    }
    return TRUE;
}

/* prelink moves a library and keeps its build id. Tools such as patchelf only stretch segments. */
static gboolean code_has_moved(const MvModuleInfo *module, const MvElfFile *file)
{
    gboolean has_moved = FALSE;
    for (gsize i = 0; i < module->segment_count; i++) {
        const MvModuleSegment *segment = &module->segments[i];
        for (guint j = 0; (segment->flags & PF_X) && j < file->loads->len; j++) {
            const GElf_Phdr *load = load_at(file, j);
            if (segment->address < load->p_vaddr + load->p_memsz &&
                load->p_vaddr < segment->address + segment->file_bytes)
                return FALSE;
            has_moved = TRUE;
        }
    }
    return has_moved;
}

const char *mv_identity_check_module(const MvModuleInfo *module, const MvElfFile *file)
{
    const char *mismatch;
    if (module->build_id_bytes > 0) {
        g_autofree char *hex = mv_build_id_to_hex(module->build_id, module->build_id_bytes);
        mismatch = mv_identity_check_build_id(hex, file);
    } else if (module->has_fingerprint) {
        mismatch = check_fingerprint(module->fingerprint, file);
    } else if (g_str_equal(module->path, MV_KERNEL_MODULE)) {
        return NULL; /* Only the file that the user named is offered. */
    } else {
        return segments_match(module, file) ? NULL
                                            : _("is from another build: its segments differ");
    }
    if (!mismatch && code_has_moved(module, file))
        return _("has its code at other addresses");
    return mismatch;
}

static void describe_code(GString *layout, guint64 address, guint64 bytes, guint32 flags)
{
    if (flags & PF_X)
        g_string_append_printf(layout, "%" G_GUINT64_FORMAT "+%" G_GUINT64_FORMAT " ", address,
                               bytes);
}

char *mv_identity_module_layout(const MvModuleInfo *module)
{
    GString *layout = g_string_new(NULL);
    for (gsize i = 0; i < module->segment_count; i++) {
        const MvModuleSegment *segment = &module->segments[i];
        describe_code(layout, segment->address, segment->file_bytes, segment->flags);
    }
    return g_string_free(layout, FALSE);
}

char *mv_identity_file_layout(const MvElfFile *file)
{
    GString *layout = g_string_new(NULL);
    for (guint i = 0; i < file->loads->len; i++) {
        const GElf_Phdr *load = load_at(file, i);
        describe_code(layout, load->p_vaddr, load->p_filesz, load->p_flags);
    }
    return g_string_free(layout, FALSE);
}
