#include "common/crc32.h"

/* table[k][b] is the remainder of byte b followed by k zero bytes. */
static uint32_t table[4][256];

__attribute__((constructor)) static void fill_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (unsigned bit = 1; bit <= 32; bit++) {
            remainder = (remainder >> 1) ^ (remainder & 1 ? 0xedb88320 : 0);
            if (bit % 8 == 0)
                table[bit / 8 - 1][byte] = remainder;
        }
    }
}

uint32_t mt_crc32(uint32_t crc, const void *data, size_t size)
{
    const uint8_t *next = data;
    crc = ~crc;
    for (; size >= 4; size -= 4, next += 4) {
        crc ^= next[0] | (uint32_t)next[1] << 8 | (uint32_t)next[2] << 16 | (uint32_t)next[3] << 24;
        crc = table[3][crc & 0xff] ^ table[2][(crc >> 8) & 0xff] ^ table[1][(crc >> 16) & 0xff] ^
              table[0][crc >> 24];
    }
    for (; size; size--, next++)
        crc = (crc >> 8) ^ table[0][(crc ^ *next) & 0xff];
    return ~crc;
}
