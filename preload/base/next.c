#include "preload/base/next.h"

#include "preload/base/resource-functions.h"

#include <dlfcn.h>
#include <string.h>

MtNext mt_next;
MtWordFunction *mt_next_resource[MT_RESOURCE_FUNCTION_COUNT];

typedef void *__attribute__((may_alias)) AnyFunction;

#define NAME(type, name, parameters) #name "\0"

#define RESOURCE_NAME(name, arguments, role, kind) #name "\0"

/* Before glibc 2.36, RTLD_NEXT finds a function's oldest version. On i386 and MIPS, the oldest
 * versions of these take other structures than programs are built for. */
static void replace_oldest_versions(void)
{
#if defined(__GLIBC__) && !defined(__UCLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 36
    static const struct {
        uint8_t function;
        char name[15];
    } changed[] = {
        { MT_FUNCTION_fopen, "fopen" },     { MT_FUNCTION_fclose, "fclose" },
        { MT_FUNCTION_popen, "popen" },     { MT_FUNCTION_pclose, "pclose" },
        { MT_FUNCTION_tmpfile, "tmpfile" }, { MT_FUNCTION_pthread_create, "pthread_create" },
        { MT_FUNCTION_shmctl, "shmctl" },
    };
    for (size_t i = 0; i < sizeof changed / sizeof *changed; i++) {
        AnyFunction *member = (AnyFunction *)&mt_next_resource[changed[i].function];
        const char *name = changed[i].name;
        void *newer;
        if (*member == dlvsym(RTLD_NEXT, name, "GLIBC_2.0") &&
            ((newer = dlvsym(RTLD_NEXT, name, "GLIBC_2.1")) ||
             (newer = dlvsym(RTLD_NEXT, name, "GLIBC_2.2"))))
            *member = newer;
    }
#endif
}

static void find_resource_functions(void)
{
    AnyFunction *member = (AnyFunction *)mt_next_resource;
    for (const char *name = MT_RESOURCE_FUNCTIONS(RESOURCE_NAME); *name; name += strlen(name) + 1)
        *member++ = dlsym(RTLD_NEXT, name);
    replace_oldest_versions();
}

void mt_next_find(void)
{
    /* The names are in the order of the members, all of which are pointers to functions. */
    AnyFunction *member = (AnyFunction *)&mt_next;
    for (const char *name = MT_NEXT_FUNCTIONS(NAME); *name; name += strlen(name) + 1) {
        *member++ = dlsym(RTLD_NEXT, name);
    }
    if (!mt_next.mmap64 && sizeof(MtMmapOffset) == sizeof(int64_t))
        mt_next.mmap64 = (__typeof__(mt_next.mmap64))(void *)mt_next.mmap;
    find_resource_functions();
    mt_next_forget_failures();
}

void mt_next_forget_failures(void)
{
    /* The second call makes glibc let go of the message that the first one returned. */
    if (dlerror())
        dlerror();
}
