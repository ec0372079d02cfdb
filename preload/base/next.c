#include "preload/base/next.h"

#include "common/text.h"
#include "preload/base/lookup.h"
#include "preload/base/old-musl.h"
#include "preload/base/resource-functions.h"

#include <string.h>

#define RESOURCE_NAME(name, arguments, role, kind) #name "\0"

MtNext mt_next;
MtWordFunction *mt_next_resource[MT_RESOURCE_FUNCTION_COUNT];

static const char resource_names[] = MT_RESOURCE_FUNCTIONS(RESOURCE_NAME);

void mt_next_find(void)
{
    mt_libc_find();
    /* The names are in the order of the members. */
    mt_lookup_all(MT_SCOPE_NEXT, MT_NEXT_FUNCTIONS(MT_POINTER_NAME), &mt_next);
    mt_lookup_all(MT_SCOPE_NEXT, resource_names, mt_next_resource);
    if (!mt_next.aligned_alloc)
        mt_next.aligned_alloc = mt_next.memalign;
    if (!mt_next.mmap64 && mt_libc.kind == MT_LIBC_MUSL)
        mt_next.mmap64 = mt_next.mmap;
    mt_old_musl_make_up();
}

void *mt_next_find_later(const char *name)
{
    return mt_lookup(MT_SCOPE_LATER, name);
}

MtWordFunction *mt_next_find_resource_later(MtResourceFunction function)
{
    const char *name = resource_names;
    for (unsigned i = 0; i < function; i++)
        name += strlen(name) + 1;
    /* From version 1.2.4 on, it is musl's loader that leads open64 to open, and so on. */
    char plain[24];
    size_t length = strlen(name) - 2;
    if (mt_libc.kind != MT_LIBC_MUSL || length >= sizeof plain || strcmp(&name[length], "64") != 0)
        return mt_next_find_later(name);
    mt_text_copy(plain, length + 1, name);
    return mt_next_resource[function] = mt_lookup(MT_SCOPE_NEXT, plain);
}
