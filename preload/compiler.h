/* The few compiler attributes that the shim relies on. */
#pragma once

#define MT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MT_INLINE static inline __attribute__((always_inline))
#define MT_NOINLINE __attribute__((noinline))
#define MT_HIDDEN __attribute__((visibility("hidden")))

/* Starts the definition of hook_NAME, exported as NAME. Going by the symbol keeps clear of libc's
 * headers, which rename some of these functions depending on the macros in force. */
#define MT_HOOK(type, name, parameters)                                                \
    __attribute__((visibility("default"))) type hook_##name parameters __asm__(#name); \
    type hook_##name parameters
