/* The string functions that the shim and the compiler call. Only those for memory need to be fast,
 * and they go to libc's as soon as that is known. */
#include "preload/libc/define.h"

/* Keeps the compiler from replacing a loop by a call of the very function that it is in. */
#define OPAQUE(variable) __asm__("" : "+r"(variable))

MT_DEFINE(void *, memmove, (void *to, const void *from, size_t size))
{
    bool goes_up = (uintptr_t)to < (uintptr_t)from;
    for (size_t done = 0; done < size; done++) {
        size_t i = goes_up ? done : size - 1 - done;
        OPAQUE(i);
        ((char *)to)[i] = ((const char *)from)[i];
    }
    return to;
}

MT_DEFINE(void *, memcpy, (void *to, const void *from, size_t size))
{
    return mt_libc.memcpy ? mt_libc.memcpy(to, from, size) : own_memmove(to, from, size);
}

MT_DEFINE(void *, memset, (void *to, int byte, size_t size))
{
    if (mt_libc.memset)
        return mt_libc.memset(to, byte, size);
    for (size_t i = 0; i < size; i++) {
        OPAQUE(i);
        ((char *)to)[i] = (char)byte;
    }
    return to;
}

MT_DEFINE(int, memcmp, (const uint8_t *a, const uint8_t *b, size_t size))
{
    if (mt_libc.memcmp)
        return mt_libc.memcmp(a, b, size);
    for (; size && *a == *b; size--)
        a++, b++;
    return size ? *a - *b : 0;
}

/* clang calls this where only equality matters. */
MT_DEFINE(int, bcmp, (const uint8_t *a, const uint8_t *b, size_t size))
{
    return own_memcmp(a, b, size);
}

/* clang calls this for a strchr in a constant. */
MT_DEFINE(const uint8_t *, memchr, (const uint8_t *bytes, int byte, size_t size))
{
    for (; size && *bytes != (uint8_t)byte; size--)
        bytes++;
    return size ? bytes : NULL;
}

MT_DEFINE(size_t, strnlen, (const char *text, size_t limit))
{
    size_t length = 0;
    for (; length < limit && text[length]; length++)
        OPAQUE(length);
    return length;
}

MT_DEFINE(size_t, strlen, (const char *text))
{
    return own_strnlen(text, SIZE_MAX);
}

MT_DEFINE(int, strncmp, (const uint8_t *a, const uint8_t *b, size_t limit))
{
    for (; limit && *a && *a == *b; limit--)
        a++, b++;
    return limit ? *a - *b : 0;
}

MT_DEFINE(int, strcmp, (const uint8_t *a, const uint8_t *b))
{
    return own_strncmp(a, b, SIZE_MAX);
}

MT_DEFINE(const char *, strchr, (const char *text, int letter))
{
    while (*text && *text != (char)letter)
        text++;
    return *text == (char)letter ? text : NULL;
}

MT_DEFINE(const char *, strrchr, (const char *text, int letter))
{
    const char *last = NULL;
    do {
        if (*text == (char)letter)
            last = text;
    } while (*text++);
    return last;
}

MT_DEFINE(size_t, strcspn, (const char *text, const char *stops))
{
    size_t length = 0;
    while (!own_strchr(stops, text[length]))
        length++;
    return length;
}

MT_DEFINE(const uint8_t *, strstr, (const uint8_t *text, const uint8_t *part))
{
    size_t length = own_strlen((const char *)part);
    while (own_strncmp(text, part, length) != 0) {
        if (!*text++)
            return NULL;
    }
    return text;
}
