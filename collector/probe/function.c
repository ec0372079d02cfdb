#include "collector/probe/function.h"

#include "common/text.h"
#include "common/unwind/sample/file.h"
#include "common/unwind/sample/thumb.h"

#include <string.h>

/* The flags of a MIPS file that has MIPS16 or microMIPS code. */
enum { MIPS_HAS_COMPRESSED_CODE = 0x06000000, MAX_LEAD_BYTES = 32 };

static bool parse_number(const char *text, uint64_t *out)
{
    bool is_hex = strncmp(text, "0x", 2) == 0;
    text += is_hex ? 2 : 0;
    return mt_text_read_number(&text, is_hex ? 16 : 10, out) && !*text;
}

static const char *take_symbol(const MtProbedFile *file, const MtSymbol *symbol,
                               MtProbedFunction *out)
{
    const MtArch *arch = file->tables->arch;
    out->start = mt_arch_without_mode(arch, (MtAddress)symbol->address);
    out->bytes = (MtAddress)symbol->size;
    out->is_compressed = symbol->address & arch->mode_mask;
    out->has_symbol = true;
    return symbol->is_indirect ? "it is an indirect function, whose code runs once to choose "
                                 "another; probe the one that it chooses, or a caller"
                               : NULL;
}

static const char *find_by_name(const MtProbedFile *file, const char *name, size_t length,
                                MtProbedFunction *out)
{
    MtSymbol best = { 0 };
    MtSymbol symbol;
    bool is_imported = false;
    bool is_ambiguous = false;
    for (size_t next = 0; mt_symbol_file_next(&file->symbols, &next, &symbol);) {
        if (strncmp(symbol.name, name, length) != 0 || symbol.name[length])
            continue;
        is_imported |= !symbol.is_defined;
        if (!symbol.is_defined || !symbol.is_function || (best.name && symbol.is_old_version))
            continue;
        is_ambiguous |= best.name && !best.is_old_version && best.address != symbol.address;
        best = symbol;
    }
    if (is_ambiguous)
        return "several functions in the file have that name; give the offset of one";
    if (best.name)
        return take_symbol(file, &best, out);
    if (is_imported)
        return "the file only calls that function; name the library that has it";
    return mt_cursor_left(&file->symbols.full.entries)
               ? "the file has no such function; it may be inlined, and a C++ name must be mangled"
               : "the file is stripped, and exports no such function; give its offset";
}

/* It is how o32 code starts, with "addiu $sp,-N" or "lui $gp". */
static bool opens_mips_function(uint32_t word)
{
    return word >> 15 == 0x27bd8000 >> 15 || word >> 16 == 0x3c1c;
}

/* With no table to go by, a prologue is found only from an address behind it. */
static bool find_in_stripped_code(const MtProbedFile *file, MtProbedFunction *out)
{
    const MtArch *arch = file->tables->arch;
    MtAddress start = 0;
    bool is_found = mt_unwind_file_find_function(file->tables, file->scratch, out->address, true,
                                                 &start, &out->bytes) &&
                    out->bytes;
    for (unsigned lead = 0; !is_found && arch->has_link_register && lead <= MAX_LEAD_BYTES;
         lead += 4) {
        is_found = mt_unwind_file_find_function(file->tables, file->scratch, out->address + lead,
                                                true, &start, &out->bytes) &&
                   mt_arch_without_mode(arch, start) == out->address;
    }
    out->start = mt_arch_without_mode(arch, start);
    out->is_compressed = start & arch->mode_mask ||
                         (mt_arch_is_arm(arch) && mt_looks_like_thumb(&out->code, out->address));
    const MtElfFile *header = &file->symbols.header;
    if (header->machine == EM_MIPS && header->flags & MIPS_HAS_COMPRESSED_CODE)
        out->is_compressed |= !opens_mips_function(mt_view_u32(&out->code, out->start));
    return is_found || out->is_compressed;
}

static const char *find_around(const MtProbedFile *file, MtProbedFunction *out)
{
    MtSymbol symbol;
    for (size_t next = 0; mt_symbol_file_next(&file->symbols, &next, &symbol);) {
        uint64_t inside =
            out->address - mt_arch_without_mode(file->tables->arch, (MtAddress)symbol.address);
        if (symbol.is_defined && symbol.is_function && (!inside || inside < symbol.size))
            return take_symbol(file, &symbol, out);
    }
    return find_in_stripped_code(file, out)
               ? NULL
               : "no symbol, unwind table or prologue shows that an instruction starts there";
}

const char *mt_probed_function_find(const MtProbedFile *file, const char *place,
                                    MtProbedFunction *out)
{
    static const char not_code[] = "that place is not in the file's code";
    const MtUnwindFile *tables = file->tables;
    *out = (MtProbedFunction){ 0 };
    if (parse_number(place, &out->offset)) {
        bool is_code = mt_unwind_file_address_at(tables, out->offset, &out->address) &&
                       mt_view_find(tables->arch, &tables->module, out->address, &out->code);
        return is_code ? find_around(file, out) : not_code;
    }
    size_t length = strcspn(place, "+");
    uint64_t distance = 0;
    if (!length || (place[length] && !parse_number(&place[length + 1], &distance)))
        return "expected FUNCTION, FUNCTION+BYTES or an offset such as 0x1a40";
    const char *problem = find_by_name(file, place, length, out);
    if (problem)
        return problem;
    if (distance && distance >= out->bytes)
        return "that is past the end of the function";
    out->address = out->start + (MtAddress)distance;
    MtCursor code = mt_symbol_file_at(&file->symbols, out->address);
    if (!mt_cursor_left(&code))
        return not_code;
    out->offset = (uint64_t)(code.next - file->symbols.bytes.next);
    MtAddress mapped;
    return mt_unwind_file_address_at(tables, out->offset, &mapped) && mapped == out->address &&
                   mt_view_find(tables->arch, &tables->module, out->address, &out->code)
               ? NULL
               : not_code;
}
