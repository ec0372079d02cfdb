#include "viewer/symbols/code.h"

#include "common/unwind/sample/sample.h"
#include "viewer/symbols/elf-file.h"

enum { MAX_WHOLE_FILE_BYTES = 256 << 20, MAX_FUNCTION_BYTES = 16 << 20 };

struct MvCodeFile {
    MvElfFile *file;
    gboolean has_tried_whole;
    GBytes *whole;
    MtUnwindFile *unwind;
    MtSampleWalker *walker;
};

MvCodeFile *mv_code_file_open(const char *path)
{
    MvElfFile *file = mv_elf_file_open(path, NULL);
    MvCodeFile *self = file ? g_new0(MvCodeFile, 1) : NULL;
    if (self)
        self->file = file;
    return self;
}

void mv_code_file_free(MvCodeFile *self)
{
    if (!self)
        return;
    mt_sample_walker_free(self->walker);
    mt_unwind_file_free(self->unwind);
    g_bytes_unref(self->whole);
    mv_elf_file_free(self->file);
    g_free(self);
}

static void read_whole(MvCodeFile *self)
{
    self->has_tried_whole = TRUE;
    if (self->file->bytes <= MAX_WHOLE_FILE_BYTES)
        self->whole = mv_elf_file_read(self->file, 0, self->file->bytes);
    if (!self->whole)
        return;
    mv_elf_file_finish_reading(self->file);
    if (mt_unwind_file_new(g_bytes_get_data(self->whole, NULL), self->file->bytes, &self->unwind) ==
        0)
        self->walker = mt_sample_walker_new();
}

gboolean mv_code_file_find_function(MvCodeFile *self, guint64 address, gboolean is_return_address,
                                    guint64 *start, guint64 *bytes)
{
    if (!self->has_tried_whole)
        read_whole(self);
    MtAddress found, size;
    if (!self->walker || !mt_unwind_file_find_function(self->unwind, self->walker, address,
                                                       !is_return_address, &found, &size))
        return FALSE;
    *start = found;
    *bytes = size;
    return TRUE;
}

gboolean mv_code_file_read(MvCodeFile *self, guint64 bytes, MvCode *code)
{
    const MvElfFile *file = self->file;
    for (guint i = 0; i < file->loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(file->loads, GElf_Phdr, i);
        guint64 skip = code->start - load->p_vaddr, offset = load->p_offset + skip;
        if (skip >= load->p_filesz || offset >= file->bytes)
            continue;
        bytes =
            MIN(MIN(bytes, MAX_FUNCTION_BYTES), MIN(load->p_filesz - skip, file->bytes - offset));
        code->path = file->path;
        code->bytes = self->whole ? g_bytes_new_from_bytes(self->whole, offset, bytes)
                                  : mv_elf_file_read(file, offset, bytes);
        return code->bytes != NULL;
    }
    return FALSE;
}
