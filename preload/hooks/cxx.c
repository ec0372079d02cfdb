/* The C++ runtime's operators call malloc and free, which record the block, so these hooks only
 * pass the call on. An allocator's own operators do not, and their blocks are recorded here. The
 * guard is not held during a `new`, because that may throw, or run a new-handler whose allocations
 * must be recorded. */
#include "preload/hooks/cxx.h"

#include "preload/base/lookup.h"
#include "preload/base/next.h"
#include "preload/hooks/call.h"
#include "preload/stack/modules.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#ifdef __LP64__
#define NEW_OPERATORS(X) NEW_VARIANTS(X, _Znwm) NEW_VARIANTS(X, _Znam)
#define SIZED_DELETES(X, base) X(base##m) X(base##mSt11align_val_t)
#else
#define NEW_OPERATORS(X) NEW_VARIANTS(X, _Znwj) NEW_VARIANTS(X, _Znaj)
#define SIZED_DELETES(X, base) X(base##j) X(base##jSt11align_val_t)
#endif

#define NEW_VARIANTS(X, base)                                               \
    X(base, 0) X(base##RKSt9nothrow_t, 0)                                   \
    X(base##St11align_val_t, 1) X(base##St11align_val_tRKSt9nothrow_t, 1)
#define DELETE_VARIANTS(X, base)                                            \
    X(base) X(base##RKSt9nothrow_t) SIZED_DELETES(X, base)                  \
    X(base##St11align_val_t) X(base##St11align_val_tRKSt9nothrow_t)
#define DELETE_OPERATORS(X) DELETE_VARIANTS(X, _ZdlPv) DELETE_VARIANTS(X, _ZdaPv)

#define INDEX_OF_NEW(name, is_aligned) INDEX##name,
#define INDEX_OF_DELETE(name) INDEX##name,
#define NAME_OF_NEW(name, is_aligned) #name "\0"
#define NAME_OF_DELETE(name) #name "\0"

typedef enum { NEW_OPERATORS(INDEX_OF_NEW) DELETE_OPERATORS(INDEX_OF_DELETE) OPERATORS } Operator;
static const char names[] = NEW_OPERATORS(NAME_OF_NEW) DELETE_OPERATORS(NAME_OF_DELETE);
/* clang-format on */

/* Every variant takes at most three words, and passing on a word too many is harmless. */
typedef void *NewFunction(size_t size, uintptr_t second, uintptr_t third);
typedef void DeleteFunction(void *block, uintptr_t second, uintptr_t third);

/* NULL in a C program, even if it loads C++ later: that runtime is outside the global scope. */
static void *next_operators[OPERATORS];
static _Atomic bool operators_are_known;

/* One string with all the names is smaller than an array of pointers and their relocations. */
static const char *name_of(Operator which)
{
    const char *name = names;
    for (unsigned i = 0; i < which; i++)
        name += strlen(name) + 1;
    return name;
}

void mt_cxx_find_operators(void)
{
    if (!operators_are_known)
        mt_lookup_all(MT_SCOPE_NEXT, names, next_operators);
    operators_are_known = true;
}

MT_INLINE void *next_operator(Operator which)
{
    if (MT_UNLIKELY(!*mt_recording))
        mt_lifecycle_is_recording();
    if (MT_UNLIKELY(!next_operators[which]))
        mt_cxx_find_operators();
    return next_operators[which];
}

static bool belongs_to_allocator(const void *function)
{
    return mt_code_range_has(&mt_modules.allocator, function);
}

static NewFunction *find_callers_operator(Operator which, const void *caller)
{
    MtLoader loader;
    Dl_info info;
    /* The flag that forbids loading differs between libcs, but this library is loaded anyway. */
    void *library = mt_lookup_loader(&loader) && loader.dladdr && loader.dladdr(caller, &info)
                        ? loader.dlopen(info.dli_fname, RTLD_LAZY)
                        : NULL;
    void *function = library ? loader.dlsym(library, name_of(which)) : NULL;
    if (library)
        mt_next.dlclose(library);
    return mt_code_range_has(&mt_modules.shim, function) ? NULL : function;
}

/* Stands in for a C++ runtime that is outside the global scope. The real operator is looked up only
 * on failure, to run the new-handler and throw. */
static MT_NOINLINE void *new_without_runtime(Operator which, size_t alignment, const void *caller,
                                             size_t size, uintptr_t second, uintptr_t third)
{
    void *block = NULL;
    if (alignment <= sizeof(void *))
        block = malloc(size ? size : 1);
    else if (posix_memalign(&block, alignment, size ? size : 1))
        block = NULL;
    NewFunction *real = block ? NULL : find_callers_operator(which, caller);
    return real ? real(size, second, third) : block;
}

static MT_NOINLINE void *new_from_allocator(NewFunction *next, size_t size, uintptr_t second,
                                            uintptr_t third)
{
    size_t watched = mt_call_watch_inner_hooks();
    return mt_call_record_once(next(size, second, third), size, size, watched);
}

static MT_NOINLINE void *any_new(size_t size, uintptr_t second, uintptr_t third, Operator which,
                                 bool is_aligned, const void *caller)
{
    NewFunction *next = next_operator(which);
    if (!next)
        return new_without_runtime(which, is_aligned ? second : 0, caller, size, second, third);
    if (belongs_to_allocator(next))
        return new_from_allocator(next, size, second, third);
    return next(size, second, third);
}

static MT_NOINLINE void delete_in_allocator(DeleteFunction *next, void *block, uintptr_t second,
                                            uintptr_t third)
{
    MtCall call;
    bool recording = block && mt_call_enter(&call);
    if (recording) {
        mt_call_freed(block);
        mt_local.last_block = mt_call_deleting(block);
    }
    next(block, second, third);
    if (recording) {
        mt_local.last_block = 0;
        mt_call_leave();
    }
}

static MT_NOINLINE void any_delete(void *block, uintptr_t second, uintptr_t third, Operator which)
{
    DeleteFunction *next = next_operator(which);
    if (!next)
        free(block);
    else if (belongs_to_allocator(next))
        delete_in_allocator(next, block, second, third);
    else
        next(block, second, third);
}

#define DEFINE_NEW(name, is_aligned)                                                               \
    MT_HOOK(void *, name, (size_t size, uintptr_t second, uintptr_t third))                        \
    {                                                                                              \
        return any_new(size, second, third, INDEX##name, is_aligned, __builtin_return_address(0)); \
    }
#define DEFINE_DELETE(name)                                               \
    MT_HOOK(void, name, (void *block, uintptr_t second, uintptr_t third)) \
    {                                                                     \
        any_delete(block, second, third, INDEX##name);                    \
    }

NEW_OPERATORS(DEFINE_NEW)
DELETE_OPERATORS(DEFINE_DELETE)

static char *record_string_once(char *copy, size_t watched)
{
    return mt_call_record_once(copy, copy ? strlen(copy) + 1 : 0, 0, watched);
}

MT_HOOK(char *, strdup, (const char *string))
{
    if (MT_UNLIKELY(!*mt_recording))
        mt_lifecycle_is_recording();
    if (!belongs_to_allocator(mt_next.strdup))
        return mt_next.strdup(string);
    size_t watched = mt_call_watch_inner_hooks();
    return record_string_once(mt_next.strdup(string), watched);
}

MT_HOOK(char *, strndup, (const char *string, size_t limit))
{
    if (MT_UNLIKELY(!*mt_recording))
        mt_lifecycle_is_recording();
    if (!belongs_to_allocator(mt_next.strndup))
        return mt_next.strndup(string, limit);
    size_t watched = mt_call_watch_inner_hooks();
    return record_string_once(mt_next.strndup(string, limit), watched);
}
