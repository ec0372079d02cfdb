#include "common/text.h"

#include "common/divide.h"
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
        *--first = "0123456789abcdef"[mt_divide(&value, (uint16_t)base)];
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

uint64_t mt_hash_bytes(uint64_t hash, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    hash ^= 0xcbf29ce484222325ULL;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3ULL;
    return hash;
}
