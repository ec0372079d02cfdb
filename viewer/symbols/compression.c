#include "viewer/symbols/compression.h"

#include <lzma.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

#define MAX_MINI_DEBUGINFO_BYTES (256u << 20)

static gboolean decompress_zstd(MvElfFile *file, Elf_Scn *section, GElf_Shdr *header, gsize bytes)
{
    Elf_Data *data = elf_getdata(section, NULL);
    gsize skip = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    void *plain = g_try_malloc(bytes);
    g_ptr_array_add(file->buffers, plain);
    if (!data || data->d_size < skip || !plain ||
        ZSTD_decompress(plain, bytes, (char *)data->d_buf + skip, data->d_size - skip) != bytes)
        return FALSE;
    data->d_buf = plain;
    data->d_size = header->sh_size = bytes;
    data->d_type = ELF_T_BYTE;
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    return gelf_update_shdr(section, header);
}

gboolean mv_decompress_section(MvElfFile *file, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr compression;
    if (!gelf_getshdr(section, &header))
        return FALSE;
    if (!(header.sh_flags & SHF_COMPRESSED))
        return TRUE;
    if (!gelf_getchdr(section, &compression) || compression.ch_size > MV_MAX_SECTION_BYTES)
        return FALSE;
    if (compression.ch_type == ELFCOMPRESS_ZSTD)
        return decompress_zstd(file, section, &header, compression.ch_size);
    return elf_compress(section, 0, 0) >= 0;
}

MvElfFile *mv_decompress_mini_debuginfo(Elf_Scn *section)
{
    const Elf_Data *data = elf_getdata(section, NULL);
    lzma_stream stream = LZMA_STREAM_INIT;
    if (!data || lzma_stream_decoder(&stream, MAX_MINI_DEBUGINFO_BYTES, 0) != LZMA_OK)
        return NULL;
    stream.next_in = data->d_buf;
    stream.avail_in = data->d_size;

    g_autofree guint8 *image = NULL;
    gsize bytes = 0;
    lzma_ret status = LZMA_OK;
    for (gsize room = 4096; status == LZMA_OK && room <= MAX_MINI_DEBUGINFO_BYTES; room *= 2) {
        image = g_realloc(image, room);
        stream.next_out = image + bytes;
        stream.avail_out = room - bytes;
        status = lzma_code(&stream, LZMA_FINISH);
        bytes = stream.total_out;
    }
    lzma_end(&stream);
    if (status != LZMA_STREAM_END)
        return NULL;
    return mv_elf_file_new_from_memory(g_steal_pointer(&image), bytes);
}
