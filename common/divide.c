#include "common/divide.h"

unsigned mt_divide(uint64_t *value, uint16_t divisor)
{
    if (sizeof(long) == sizeof *value) {
        unsigned remainder = (unsigned)(*value % divisor);
        *value /= divisor;
        return remainder;
    }
    /* Long division in binary. The quotient's bits move in as the dividend's move out. */
    uint64_t bits = *value;
    unsigned remainder = 0;
    for (unsigned i = 0; i < 64; i++) {
        remainder = remainder << 1 | (unsigned)(bits >> 63);
        bits <<= 1;
        if (remainder >= divisor) {
            remainder -= divisor;
            bits++;
        }
    }
    *value = bits;
    return remainder;
}
