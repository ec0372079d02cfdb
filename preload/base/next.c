#include "preload/base/next.h"

#include <dlfcn.h>
#include <string.h>

MtNext mt_next;

typedef void *__attribute__((may_alias)) AnyFunction;

#define NAME(type, name, parameters) #name "\0"

void mt_next_find(void)
{
    /* The names are in the order of the members, all of which are pointers to functions. */
    AnyFunction *member = (AnyFunction *)&mt_next;
    for (const char *name = MT_NEXT_FUNCTIONS(NAME); *name; name += strlen(name) + 1) {
        *member++ = dlsym(RTLD_NEXT, name);
    }
    if (!mt_next.mmap64 && sizeof(MtMmapOffset) == sizeof(int64_t))
        mt_next.mmap64 = (__typeof__(mt_next.mmap64))(void *)mt_next.mmap;
    mt_next_forget_failures();
}

void mt_next_forget_failures(void)
{
    /* The second call makes glibc let go of the message that the first one returned. */
    if (dlerror())
        dlerror();
}
