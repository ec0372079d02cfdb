/* Defines a function under the name that it has in libc, for the shim's own use alone. */
#pragma once

#include "preload/base/libc.h"

#include <stdint.h>

/* The C name is own_NAME, since libc's headers may have a macro or another prototype for NAME. */
#define MT_DEFINE(type, name, parameters)                                      \
    MT_HIDDEN __attribute__((used)) type own_##name parameters __asm__(#name); \
    type own_##name parameters
