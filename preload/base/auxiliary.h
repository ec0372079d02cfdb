/* Reads the auxiliary vector, which the kernel gives a new program. Needs mt_libc. */
#pragma once

#include <elf.h>

/* The value of an AT_ entry, or 0 if there is none. Leaves errno alone. */
unsigned long mt_auxiliary_value(unsigned long type);
