/* For the few functions that run for every event. Where the compiler builds for size, it decides.
 */
#pragma once

#ifdef __OPTIMIZE_SIZE__
#define MT_HOT static inline
#else
#define MT_HOT static inline __attribute__((always_inline))
#endif
