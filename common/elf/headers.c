#include "common/elf/headers.h"

#include "common/format.h"

#include <string.h>

/* Where a member of an ELF structure is, and how large: in a 32-bit file, then in a 64-bit one. */
typedef struct {
    uint8_t offset[2];
    uint8_t size[2];
} Field;

/* clang-format off */
#define FIELD(type, name)                                           \
    { { offsetof(Elf32_##type, name), offsetof(Elf64_##type, name) }, \
      { sizeof((Elf32_##type *)0)->name, sizeof((Elf64_##type *)0)->name } }
/* clang-format on */

uint64_t mt_elf_number(const void *bytes, unsigned size, bool big_endian)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value = value << 8 | ((const uint8_t *)bytes)[big_endian ? i : size - 1 - i];
    return value;
}

static uint64_t read_field(const MtElfTable *format, const uint8_t *structure, const Field *field)
{
    return mt_elf_number(structure + field->offset[format->is_64], field->size[format->is_64],
                         format->big_endian);
}

bool mt_elf_parse(MtCursor start, MtElfFile *out)
{
    enum { MACHINE, FLAGS, ENTRY, TABLE_OFFSET, COUNT, ENTRY_BYTES, FIELDS };
    static const Field fields[FIELDS] = {
        FIELD(Ehdr, e_machine), FIELD(Ehdr, e_flags), FIELD(Ehdr, e_entry),
        FIELD(Ehdr, e_phoff),   FIELD(Ehdr, e_phnum), FIELD(Ehdr, e_phentsize),
    };
    const uint8_t *header = start.next;
    if (mt_cursor_left(&start) < sizeof(Elf64_Ehdr) || memcmp(header, ELFMAG, SELFMAG) != 0)
        return false;
    MtElfTable *table = &out->table;
    table->is_64 = header[EI_CLASS] == ELFCLASS64;
    table->big_endian = header[EI_DATA] == ELFDATA2MSB;
    uint64_t values[FIELDS];
    for (unsigned i = 0; i < FIELDS; i++)
        values[i] = read_field(table, header, &fields[i]);
    out->machine = (uint16_t)values[MACHINE];
    out->flags = (uint32_t)values[FLAGS];
    out->entry = values[ENTRY];
    out->table_offset = values[TABLE_OFFSET];
    table->count = (uint16_t)values[COUNT];

    size_t size = mt_cursor_left(&start);
    size_t table_bytes = mt_elf_table_bytes(table);
    bool is_within = out->table_offset <= size && table_bytes <= size - (size_t)out->table_offset;
    table->entries = is_within ? header + out->table_offset : NULL;
    return table_bytes == table->count * (size_t)values[ENTRY_BYTES];
}

static const uint8_t *entry_at(const MtElfTable *table, unsigned index)
{
    return (const uint8_t *)table->entries +
           index * (table->is_64 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
}

void mt_elf_segment_at(const MtElfTable *table, unsigned index, Elf64_Phdr *out)
{
    static const Field fields[] = {
        FIELD(Phdr, p_type),  FIELD(Phdr, p_flags),  FIELD(Phdr, p_offset), FIELD(Phdr, p_vaddr),
        FIELD(Phdr, p_paddr), FIELD(Phdr, p_filesz), FIELD(Phdr, p_memsz),  FIELD(Phdr, p_align),
    };
    const uint8_t *entry = entry_at(table, index);
    out->p_type = (uint32_t)read_field(table, entry, &fields[0]);
    out->p_flags = (uint32_t)read_field(table, entry, &fields[1]);
    /* The other members all have 64 bits in the result. */
    for (const Field *field = &fields[2]; field < &fields[sizeof fields / sizeof *fields]; field++)
        *(Elf64_Xword *)((char *)out + field->offset[1]) = read_field(table, entry, field);
}

bool mt_elf_next_segment(const MtElfTable *table, uint32_t type, unsigned *next, Elf64_Phdr *out)
{
    /* Every entry starts with its type, so only one that matches has to be converted. */
    uint32_t wanted = (uint32_t)mt_elf_number(&type, sizeof type, table->big_endian);
    while (*next < table->count) {
        unsigned index = (*next)++;
        uint32_t found;
        memcpy(&found, entry_at(table, index), sizeof found);
        if (found == wanted) {
            mt_elf_segment_at(table, index, out);
            return true;
        }
    }
    return false;
}

MtCursor mt_elf_build_id(MtCursor notes, size_t alignment)
{
    size_t padding_mask = alignment == 8 ? 7 : 3;
    while (mt_cursor_left(&notes) >= sizeof(Elf32_Nhdr)) {
        const uint8_t *start = notes.next;
        Elf32_Nhdr note;
        memcpy(&note, mt_cursor_take(&notes, sizeof note).next, sizeof note);
        MtCursor name = mt_cursor_take(&notes, note.n_namesz);
        mt_cursor_take(&notes, (size_t)(start - notes.next) & padding_mask);
        MtCursor value = mt_cursor_take(&notes, note.n_descsz);
        if (!notes.failed && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
            memcmp(name.next, "GNU", 4) == 0 && note.n_descsz <= MT_MAX_BUILD_ID_BYTES)
            return value;
        mt_cursor_take(&notes, (size_t)(start - notes.next) & padding_mask);
    }
    return (MtCursor){ 0 };
}
