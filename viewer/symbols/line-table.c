#include "viewer/symbols/line-table.h"

#include <dwarf.h>

typedef struct {
    guint64 address;
    guint32 file;
    guint32 line;
} Row;

typedef struct {
    guint first_row;
    guint end_row;
} Sequence;

struct MvLineTable {
    MvLineHeader header;
    MvNames *names;
    const char **paths; /* By file number; each is NULL until it is asked for. */
    GArray *rows;
    GArray *sequences;
    MvRangeMap ranges;
};

typedef struct {
    MvLineTable *table;
    MvRangeMap *code;
    MtCursor program;
    gboolean is_big_endian;
    Row row;
    guint first_row; /* Of the sequence so far. */
} Machine;

static const Row initial_row = { .file = 1, .line = 1 };

/* Of the rows at one address, the last describes the instruction. */
static void add_row(Machine *machine)
{
    GArray *rows = machine->table->rows;
    Row *last = rows->len > machine->first_row ? &g_array_index(rows, Row, rows->len - 1) : NULL;
    if (last && last->address == machine->row.address)
        *last = machine->row;
    else if (!last || last->line != machine->row.line || last->file != machine->row.file)
        g_array_append_val(rows, machine->row);
}

static void end_sequence(Machine *machine)
{
    MvLineTable *table = machine->table;
    Sequence sequence = { machine->first_row, table->rows->len };
    if (sequence.first_row < sequence.end_row) {
        guint64 start = g_array_index(table->rows, Row, sequence.first_row).address;
        if (mv_range_map_first(machine->code, start)) {
            mv_range_map_add(&table->ranges, start, machine->row.address, table->sequences->len);
            g_array_append_val(table->sequences, sequence);
            machine->first_row = sequence.end_row;
        }
    }
    g_array_set_size(table->rows, machine->first_row);
    machine->row = initial_row;
}

static void advance(Machine *machine, guint64 instructions)
{
    machine->row.address += instructions * machine->table->header.instruction_bytes;
}

static void run_extended(Machine *machine)
{
    MtCursor operands = mt_cursor_take(&machine->program, mt_cursor_varint(&machine->program));
    guint8 opcode = mv_cursor_byte(&operands);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(machine);
    else if (opcode == DW_LNE_set_address)
        machine->row.address =
            mv_cursor_fixed(&operands, mt_cursor_left(&operands), machine->is_big_endian);
}

static void run_standard(Machine *machine, guint8 opcode)
{
    const MvLineHeader *header = &machine->table->header;
    MtCursor *program = &machine->program;
    switch (opcode) {
    case DW_LNS_copy:
        add_row(machine);
        break;
    case DW_LNS_advance_pc:
        advance(machine, mt_cursor_varint(program));
        break;
    case DW_LNS_advance_line:
        machine->row.line += mv_cursor_sleb128(program);
        break;
    case DW_LNS_set_file:
        machine->row.file = mt_cursor_varint(program);
        break;
    case DW_LNS_const_add_pc:
        advance(machine, (G_MAXUINT8 - header->opcode_base) / header->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        machine->row.address += mv_cursor_fixed(program, 2, machine->is_big_endian);
        break;
    default:
        for (guint i = 0; i < header->operand_counts[opcode - 1]; i++)
            mt_cursor_varint(program);
    }
}

static void run(Machine *machine)
{
    const MvLineHeader *header = &machine->table->header;
    while (mt_cursor_left(&machine->program) > 0) {
        guint8 opcode = mv_cursor_byte(&machine->program);
        if (opcode >= header->opcode_base) {
            int step = opcode - header->opcode_base;
            advance(machine, step / header->line_range);
            machine->row.line += header->line_base + step % header->line_range;
            add_row(machine);
        } else if (opcode == 0) {
            run_extended(machine);
        } else {
            run_standard(machine, opcode);
        }
    }
}

MvLineTable *mv_line_table_new(const MvLineSections *sections, guint64 offset,
                               const char *compiled_in, MvRangeMap *code, MvNames *names)
{
    MvLineTable *self = g_new0(MvLineTable, 1);
    self->names = names;
    self->rows = g_array_new(FALSE, FALSE, sizeof(Row));
    self->sequences = g_array_new(FALSE, FALSE, sizeof(Sequence));
    if (mv_line_header_read(sections, offset, compiled_in, &self->header)) {
        self->paths = g_new0(const char *, self->header.files->len);
        run(&(Machine){ self, code, self->header.program, sections->is_big_endian, initial_row,
                        0 });
    }
    return self;
}

void mv_line_table_free(MvLineTable *self)
{
    if (!self)
        return;
    mv_line_header_clear(&self->header);
    mv_range_map_clear(&self->ranges);
    g_array_unref(self->rows);
    g_array_unref(self->sequences);
    g_free(self->paths);
    g_free(self);
}

const char *mv_line_table_file(MvLineTable *self, guint64 number)
{
    if (!self->paths || number >= self->header.files->len)
        return NULL;
    if (!self->paths[number]) {
        g_autofree char *path = mv_line_header_dup_path(&self->header, number);
        self->paths[number] = path ? mv_names_intern(self->names, path) : NULL;
    }
    return self->paths[number];
}

const char *mv_line_table_find(MvLineTable *self, guint64 address, guint *line)
{
    const MvAddressRange *range = mv_range_map_first(&self->ranges, address);
    *line = 0;
    if (!range)
        return NULL;
    const Sequence *sequence = &g_array_index(self->sequences, Sequence, range->value);
    guint low = sequence->first_row, high = sequence->end_row;
    while (high - low > 1) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(self->rows, Row, middle).address <= address)
            low = middle;
        else
            high = middle;
    }
    const Row *row = &g_array_index(self->rows, Row, low);
    *line = row->line;
    return mv_line_table_file(self, row->file);
}
