/* 32-bit words at any alignment, least significant byte first. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t mt_word_load(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return le32toh(word);
}

static inline void mt_word_store(uint8_t *bytes, uint32_t word)
{
    word = htole32(word);
    memcpy(bytes, &word, sizeof word);
}

/* `bits` is from 1 to 31. */
static inline uint32_t mt_word_rotate_left(uint32_t word, unsigned bits)
{
    return word << bits | word >> (32 - bits);
}
