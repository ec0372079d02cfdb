/* Records a call to one of an allocator's own functions, going by its row in
 * allocator-functions.h. */
#pragma once

#include "preload/hooks/allocator-functions.h"
#include "preload/stack/modules.h"

typedef uintptr_t MtAnyFunction(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

#define MT_INDEX_OF(name, action, arguments) MT_INDEX_##name,
enum { MT_ALLOCATOR_FUNCTIONS(MT_INDEX_OF) MT_ALLOCATOR_FUNCTION_COUNT };

/* By index. Each is set before its hook is installed. */
extern MT_HIDDEN MtAnyFunction *mt_allocator_functions[MT_ALLOCATOR_FUNCTION_COUNT];

/* The hook for the function with this index. */
MtAnyFunction *mt_allocator_hook(unsigned index);
