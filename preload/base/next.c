#include "preload/base/next.h"

#include <dlfcn.h>

MtNext mt_next;

#define FIND(type, name, parameters) mt_next.name = dlsym(RTLD_NEXT, #name);

void mt_next_find(void)
{
    MT_NEXT_FUNCTIONS(FIND)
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
