/* The link's cryptography on the desktop, from libsodium. */
#pragma once

#include "common/noise.h"

/* Any thread may call it. The library's random numbers can be used after it. */
const MtPrimitives *mv_link_primitives(void);
