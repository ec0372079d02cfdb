#include "common/divide.h"

unsigned mt_divide(uint64_t *value, uint16_t divisor)
{
    /* Long division in base 65,536. The quotient's digits move in as the dividend's move out. */
    uint32_t remainder = 0;
    for (unsigned i = 0; i < 4; i++) {
        uint32_t part = remainder << 16 | (uint32_t)(*value >> 48);
        *value = *value << 16 | part / divisor;
        remainder = part % divisor;
    }
    return remainder;
}
