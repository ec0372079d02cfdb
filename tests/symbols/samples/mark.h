/* A MARK prints its name and its return address, as a capture would hold it. The tests find a
 * mark's line, and that of a call with an "@" comment, by searching the source. */
#pragma once

#define INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define MARK(name) mark(#name)

#ifdef __cplusplus
extern "C" {
#endif
extern volatile int sink;
void mark(const char *name);
__attribute__((noreturn)) void mark_and_exit(const char *name);
#ifdef __cplusplus
}
#endif
