/* Frames whose unwind tables or saved words are false. Build it with tables and frame pointers. */
#include "tests/programs/hazards/hazard.h"

#include <alloca.h>

#ifdef __arm__
#define CLAIM_HUGE_FRAME ".pad #0x10000000"
#define CLAIM_NO_FRAME ".unwind_raw 0, 0xb0"
#else
#if defined(__x86_64__)
#define SP "7"
#define RA "16"
#elif defined(__i386__)
#define SP "4"
#define RA "8"
#elif defined(__aarch64__)
#define SP "31"
#define RA "30"
#else
#define SP "29"
#define RA "31"
#endif
#define CLAIM_HUGE_FRAME ".cfi_def_cfa " SP ", 0x10000000"
#define CLAIM_NO_FRAME ".cfi_def_cfa " SP ", 0; .cfi_same_value " RA
#endif

CASE(huge_frame)
{
    __asm__ volatile(CLAIM_HUGE_FRAME ::: "memory");
    keep(malloc(100));
}

CASE(no_frame)
{
    __asm__ volatile(CLAIM_NO_FRAME ::: "memory");
    keep(malloc(100));
}

OWN_FRAME static void *return_address(void)
{
    return __builtin_return_address(0);
}

/* For the length of one call, what this frame has saved leads back to itself. */
OWN_FRAME static void loop_on_itself(const char *callers_local, void *callers_frame, size_t bytes)
{
    uintptr_t *low = keep(alloca(bytes));
    uintptr_t own_return = (uintptr_t)__builtin_return_address(0);
    uintptr_t inside = (uintptr_t)return_address();
    static uintptr_t saved[256];
    size_t count = (size_t)(callers_local - (char *)low) / sizeof *low;
    EXPECT(count < COUNT(saved));
    volatile uintptr_t *words = low;
    for (size_t i = 0; i < count; i++) {
        saved[i] = words[i]; /* NOLINT(clang-analyzer-core.uninitialized.Assign) */
        if (saved[i] == own_return)
            words[i] = inside;
        if (saved[i] == (uintptr_t)callers_frame)
            words[i] = (uintptr_t)__builtin_frame_address(0);
    }
    keep(malloc(100));
    for (size_t i = 0; i < count; i++)
        words[i] = saved[i];
}

CASE(loop)
{
    char local = 0;
    loop_on_itself(keep(&local), __builtin_frame_address(0), 16);
    keep(NULL);
}

MAIN({ "huge_frame", huge_frame }, { "no_frame", no_frame }, { "loop", loop })
