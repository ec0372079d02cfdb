/* A TAP harness that needs only libc, so that these tests run on devices too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

static unsigned tap_count;
static unsigned tap_failures;
static bool tap_current_failed;

/* Fails the current test and returns from the function. */
#define CHECK(condition)                                             \
    do {                                                             \
        if (!(condition)) {                                          \
            printf("# %s:%d: %s\n", __FILE__, __LINE__, #condition); \
            tap_current_failed = true;                               \
            return;                                                  \
        }                                                            \
    } while (0)

/* Runs the statement `call` as one test. */
#define RUN(name, call)             \
    do {                            \
        tap_current_failed = false; \
        call;                       \
        tap_report(name);           \
    } while (0)

static inline void tap_report(const char *name)
{
    tap_failures += tap_current_failed;
    printf("%s %u %s\n", tap_current_failed ? "not ok" : "ok", ++tap_count, name);
    fflush(stdout);
}

/* Returns the exit status. */
static inline int tap_finish(void)
{
    printf("1..%u\n", tap_count);
    return tap_failures != 0;
}

/* A seeded generator for property tests, the same on every platform. */
static inline uint32_t tap_random(uint64_t *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(*state >> 33);
}
