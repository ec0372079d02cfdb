/* The few compiler attributes that the shim relies on. */
#pragma once

#define MT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MT_INLINE static inline __attribute__((always_inline))
#define MT_NOINLINE __attribute__((noinline))
#define MT_HIDDEN __attribute__((visibility("hidden")))

/* Hides where a value came from, so that it is kept rather than worked out again. */
#define MT_KEEP_IN_REGISTER(variable) __asm__("" : "+r"(variable))

/* The memory order for loading a pointer that is then only dereferenced. Every processor that we
 * run on orders such dependent loads by itself, whereas compilers turn "consume" into a barrier. */
#define MT_DEPENDENT_ORDER memory_order_relaxed

/* 1 in libmemtrace.a, where the linker's --wrap leads calls to the hooks. */
#ifdef MT_IS_LINKED_IN
#define MT_HOOK_PREFIX "__wrap_"
#else
#define MT_IS_LINKED_IN 0
#define MT_HOOK_PREFIX ""
#endif

#define MT_EXPORTED __attribute__((visibility("default")))

/* Starts the definition of hook_NAME, which is exported as NAME. The symbol is set with an asm
 * label because libc's headers rename some of these functions, depending on feature macros. */
#define MT_HOOK(type, name, parameters)                                    \
    MT_EXPORTED type hook_##name parameters __asm__(MT_HOOK_PREFIX #name); \
    type hook_##name parameters

/* Lists a function in ".init_array" or ".fini_array". For the constructor attribute, some compilers
 * use older sections, which only the start files of a libc would run. */
#define MT_RUN_FROM(array, function) \
    static void (*function##_entry)(void) __attribute__((used, section(array))) = function
