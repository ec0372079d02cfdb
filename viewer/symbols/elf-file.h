/* An open ELF file. It is read, never mapped, so a build that overwrites it later does no harm. */
#pragma once

#include <gelf.h>
#include <glib.h>

/* The most that one compressed section may grow to. */
#define MV_MAX_SECTION_BYTES G_MAXUINT32

typedef struct {
    char *path;
    int fd;
    guint64 bytes;
    Elf *elf;
    GElf_Ehdr header;
    GArray *loads;      /* GElf_Phdr: each PT_LOAD. */
    GPtrArray *buffers; /* Memory that `elf` points into. */
} MvElfFile;

/* Opens only regular files, and never blocks. The error is a G_FILE_ERROR: NOENT if nothing is
 * there, IO if it is damaged. Its message is a predicate to follow the path: "is not an ELF file".
 */
MvElfFile *mv_elf_file_open(const char *path, GError **error);

/* Takes `image`, which came from g_malloc(). Returns NULL if it is not ELF. */
MvElfFile *mv_elf_file_new_from_memory(void *image, gsize bytes);

void mv_elf_file_free(MvElfFile *self); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvElfFile, mv_elf_file_free)

/* Gives up the descriptor. What has been read stays valid. */
void mv_elf_file_finish_reading(MvElfFile *self);

/* Returns NULL if the section is absent or has no bytes in this file. */
Elf_Scn *mv_elf_file_section(const MvElfFile *self, const char *name);

gboolean mv_elf_file_has_code(const MvElfFile *self);
gboolean mv_elf_file_has_dwarf(const MvElfFile *self);
gboolean mv_elf_file_is_cut_short(const MvElfFile *self);

/* Whether the lowest bit of a code address selects Thumb, MIPS16 or microMIPS. */
gboolean mv_elf_file_has_mode_bit(const MvElfFile *self);

/* In hexadecimal; NULL if there is none. The checksum of a DWARF 5 supplement counts as one. */
char *mv_elf_file_dup_build_id(const MvElfFile *self);
/* The same for the file that dwz split from this one, which also has a `path`. */
char *mv_elf_file_dup_supplement_id(const MvElfFile *self, const char **path);
char *mv_build_id_to_hex(const void *id, gsize bytes);

/* Returns NULL if that part of the file cannot be read. */
GBytes *mv_elf_file_read(const MvElfFile *self, guint64 offset, guint64 bytes);

/* Continues a CRC-32 over a part of the file. Returns FALSE if that cannot be read. */
gboolean mv_elf_file_crc(const MvElfFile *self, guint64 offset, guint64 bytes, guint32 *crc);
