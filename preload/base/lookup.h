/* Finds functions and variables by name, as dlsym would. dlsym itself is in a library that an old
 * program may not have loaded, allocates, and in some versions of glibc gives a function's oldest
 * version. These take the loader's lock. libmemtrace.a does not have them. */
#pragma once

#include <stdbool.h>

typedef enum {
    MT_SCOPE_GLOBAL, /* The files that were loaded at start-up, in the loader's search order. */
    MT_SCOPE_NEXT,   /* Those of them that come after the shim. */
    MT_SCOPE_LATER,  /* The files that have been loaded since. */
} MtScope;

/* Each of `names` ends in a zero byte, and an empty one ends the list. `pointers` has a pointer for
 * each. Those that are NULL get the first definition in `scope`, if there is one. */
void mt_lookup_all(MtScope scope, const char *names, void *pointers);

/* Returns NULL if there is no definition. */
void *mt_lookup(MtScope scope, const char *name);

/* libc's own functions, for a library that only it can find or load. */
typedef struct {
    void *(*dlopen)(const char *name, int flags);
    void *(*dlsym)(void *library, const char *name);
    char *(*dlerror)(void);                         /* May be NULL. */
    int (*dladdr)(const void *address, void *info); /* May be NULL. */
} MtLoader;

/* Returns false if this libc cannot load libraries. */
bool mt_lookup_loader(MtLoader *out);
