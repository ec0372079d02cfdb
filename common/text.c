#include "common/text.h"

#include <stdarg.h>

void mt_text_add(MtWriter *text, const char *string)
{
    size_t length = strlen(string);
    if (length >= mt_writer_room(text)) {
        length = mt_writer_room(text) - 1;
        text->overflowed = true;
    }
    mt_writer_bytes(text, string, length);
    text->data[text->size] = '\0';
}

void mt_text_join(MtWriter *text, ...)
{
    va_list strings;
    va_start(strings, text);
    for (const char *string; (string = va_arg(strings, const char *));)
        mt_text_add(text, string);
    va_end(strings);
}

void mt_text_number(MtWriter *text, uint64_t value, unsigned base)
{
    char digits[24];
    char *first = &digits[sizeof digits - 1];
    *first = '\0';
    do {
        *--first = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    mt_text_add(text, first);
}

void mt_text_copy(char *out, size_t capacity, const char *string)
{
    MtWriter text = mt_writer(out, capacity);
    mt_text_add(&text, string);
}

static unsigned digit_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return (unsigned)(digit - '0');
    return digit >= 'a' && digit <= 'f' ? (unsigned)(digit - 'a' + 10) : 16;
}

bool mt_text_read_number(const char **text, unsigned base, uint64_t *out)
{
    const char *next = *text;
    uint64_t value = 0;
    for (; digit_value(*next) < base; next++) {
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_value(*next), &value))
            return false;
    }
    if (next == *text)
        return false;
    *text = next;
    *out = value;
    return true;
}

static bool is_letter(char character, char lower_case)
{
    return (character | 0x20) == lower_case;
}

/* Reads a decimal and the space after it, if any. */
static bool read_thousandths(const char **text, uint64_t *out)
{
    if (!mt_text_read_number(text, 10, out) || __builtin_mul_overflow(*out, 1000, out) ||
        *out >> 62)
        return false;
    if (**text == '.') {
        for (unsigned weight = 100; digit_value(*++*text) < 10; weight /= 10)
            *out += digit_value(**text) * weight;
    }
    *text += **text == ' ';
    return true;
}

static bool scale(uint64_t thousandths, uint64_t unit, uint64_t *out)
{
    if (__builtin_mul_overflow(thousandths, unit, out))
        return false;
    *out /= 1000;
    return true;
}

bool mt_text_parse_size(const char *text, uint64_t *out)
{
    uint64_t thousandths;
    if (!read_thousandths(&text, &thousandths))
        return false;
    unsigned shift = 0;
    for (unsigned unit = 0; unit < 3; unit++) {
        if (is_letter(*text, "kmg"[unit]))
            shift = 10 * (unit + 1);
    }
    if (shift)
        text += 1 + is_letter(text[1], 'i');
    text += is_letter(*text, 'b');
    return !*text && scale(thousandths, 1U << shift, out);
}

bool mt_text_parse_duration(const char *text, uint64_t *out_ms)
{
    static const struct {
        char name[4];
        uint32_t ms;
    } units[] = { { "ms", 1 },      { "", 1000 },     { "s", 1000 },    { "m", 60000 },
                  { "min", 60000 }, { "h", 3600000 }, { "d", 86400000 } };
    uint64_t thousandths;
    if (!read_thousandths(&text, &thousandths))
        return false;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (strcmp(text, units[i].name) == 0)
            return scale(thousandths, units[i].ms, out_ms);
    }
    return false;
}

uint64_t mt_hash_bytes(uint64_t hash, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    hash ^= 0xcbf29ce484222325ULL;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3ULL;
    return hash;
}
