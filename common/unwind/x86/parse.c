#include "common/unwind/x86/parse.h"

enum { MAX_BYTES = 15, REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/* What follows each opcode:
 *   .  nothing      m  ModRM      b  a byte      z  2 or 4 bytes      w  2 bytes
 *   B, Z  ModRM and then b or z   T, U  the same, but only for "test"
 *   a  an address   v  as large as the operand   p  it is a prefix   x  not in compiled code */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "................"
                                     "................"
                                     "xxxmppppzZbBxxxx"
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZx.xxxbxx"
                                     "mmmmxxx.mmmmmmmm"
                                     "bbbbxxxxzzxbxxxx"
                                     "pxppx.TU..xx..mm";
static const char two_byte_forms[] = "mmmmx.xxxxxxxmxB"
                                     "mmmmmmmmmmmmmmmm"
                                     "xxxxxxxxmmmmmmmm"
                                     "x.x..xxxxxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "zzzzzzzzzzzzzzzz"
                                     "mmmmmmmmmmmmmmmm"
                                     "xx.mBmxxxxxmBmmm"
                                     "mmmmmmmmmxBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmx";

typedef struct {
    const MtView *code;
    MtAddress next;
    unsigned rex;
    bool is_64;
    bool is_16; /* There is an operand-size prefix. */
} Parser;

static unsigned take_byte(Parser *parser)
{
    const uint8_t *byte = mt_span_at(&parser->code->span, parser->next++, 1);
    return byte ? *byte : 0;
}

static int32_t take(Parser *parser, unsigned size)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= take_byte(parser) << 8 * i;
    return mt_sign_extend(value, 8 * size);
}

static char take_vector_opcode(Parser *parser, unsigned map, MtX86Fields *out)
{
    unsigned opcode = take_byte(parser);
    out->opcode = MT_X86_VECTOR;
    if (map == 1 && (opcode == 0x77 || two_byte_forms[opcode] == 'B'))
        return two_byte_forms[opcode];
    return map == 3 ? 'B' : 'm';
}

/* Reads up to the ModRM byte, and returns the form of the rest. */
static char take_opcode(Parser *parser, MtX86Fields *out)
{
    unsigned byte = take_byte(parser);
    for (unsigned count = 0; one_byte_forms[byte] == 'p' && count < MAX_BYTES; count++) {
        parser->is_16 |= byte == 0x66;
        byte = take_byte(parser);
    }
    if (parser->is_64 && byte >> 4 == 4) {
        parser->rex = byte;
        byte = take_byte(parser);
    }
    out->opcode = (uint16_t)byte;
    if (byte == 0xc5 || byte == 0xc4 || byte == 0x62) { /* VEX, EVEX */
        unsigned map = take_byte(parser) & 7;
        parser->next += byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2;
        return take_vector_opcode(parser, byte == 0xc5 ? 1 : map, out);
    }
    if (byte != 0x0f)
        return one_byte_forms[byte];
    byte = take_byte(parser);
    if (byte == 0x38 || byte == 0x3a)
        return take_vector_opcode(parser, byte == 0x38 ? 2 : 3, out);
    out->opcode = (uint16_t)(MT_X86_ESCAPED | byte);
    return two_byte_forms[byte];
}

static void take_modrm(Parser *parser, MtX86Fields *out)
{
    unsigned modrm = take_byte(parser), mod = modrm >> 6, base = modrm & 7;
    bool has_index = false;
    out->reg = mt_bits(modrm, 5, 3) | (parser->rex & REX_R ? 8 : 0);
    out->is_memory = mod != 3;
    if (out->is_memory && base == 4) {
        unsigned sib = take_byte(parser);
        has_index = mt_bits(sib, 5, 3) != 4 || parser->rex & REX_X;
        base = sib & 7;
    }
    bool has_base = mod || base != 5;
    if (mod == 1 || mod == 2 || !has_base)
        out->displacement = take(parser, mod == 1 ? 1 : 4);
    if (has_base && !has_index)
        out->rm = base | (parser->rex & REX_B ? 8 : 0);
}

static unsigned immediate_bytes(const Parser *parser, char form, const MtX86Fields *fields)
{
    unsigned usual = parser->is_16 && !(parser->rex & REX_W) ? 2 : 4;
    bool is_test = (fields->reg & 7) < 2;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'z':
    case 'Z':
        return usual;
    case 'T':
        return is_test;
    case 'U':
        return is_test ? usual : 0;
    case 'a':
        return parser->is_64 ? 8 : 4;
    case 'v':
        return parser->rex & REX_W ? 8 : usual;
    default:
        return 0;
    }
}

bool mt_x86_parse(const MtView *code, MtAddress address, bool is_64, MtX86Fields *out)
{
    Parser parser = { .code = code, .next = address, .is_64 = is_64 };
    *out = (MtX86Fields){ .rm = MT_NO_REGISTER };
    char form = take_opcode(&parser, out);
    out->reg = (out->opcode & 7) | (parser.rex & REX_B ? 8 : 0);
    out->is_full_size = is_64 ? parser.rex & REX_W : !parser.is_16;
    if (form == 'm' || (form >= 'A' && form <= 'Z'))
        take_modrm(&parser, out);

    unsigned size = immediate_bytes(&parser, form, out);
    if (size == 8)
        parser.next += size;
    else if (size)
        out->immediate = take(&parser, size);
    out->size = (uint8_t)(parser.next - address);
    return form != 'x' && form != 'p' && out->size <= MAX_BYTES;
}
