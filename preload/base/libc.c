#include "preload/base/libc.h"

#include "common/text.h"
#include "preload/base/auxiliary.h"
#include "preload/base/lookup.h"

#define THREAD_NAMES MT_LIBC_THREAD_FUNCTIONS(MT_POINTER_NAME)

MtLibc mt_libc;

static bool is_recent_glibc(const char *version)
{
    uint64_t minor;
    const char *rest = &version[2];
    return version[0] != '2' || (mt_text_read_number(&rest, 10, &minor) && minor >= 17);
}

static MtLibcKind identify(void)
{
    /* A stage of musl's loader. It came soon after musl first let a library replace malloc. It is
     * tested first, since a library can give musl some of glibc's names. */
    struct {
        void *musl;
        void *uclibc;
        const char *(*glibc_version)(void);
    } signs = { 0 };
    mt_lookup_all(MT_SCOPE_NEXT, "__dls2b\0__uClibc_main\0gnu_get_libc_version\0", &signs);
    if (signs.musl)
        return MT_LIBC_MUSL;
    if (signs.uclibc)
        return MT_LIBC_UCLIBC;
    return signs.glibc_version && is_recent_glibc(signs.glibc_version()) ? MT_LIBC_GLIBC
                                                                         : MT_LIBC_OTHER;
}

void mt_libc_find(void)
{
    /* The names are in the order of the members. */
    mt_lookup_all(MT_SCOPE_GLOBAL,
                  THREAD_NAMES MT_LIBC_FUNCTIONS(MT_POINTER_NAME)
                      MT_LIBC_VARIABLES(MT_POINTER_NAME),
                  &mt_libc);
    /* These are chosen by what the processor can do, so they come second. */
    mt_libc.capabilities = mt_auxiliary_value(AT_HWCAP);
    mt_lookup_all(MT_SCOPE_GLOBAL, MT_LIBC_MEMORY_FUNCTIONS(MT_POINTER_NAME), &mt_libc.memcpy);
    mt_libc.kind = identify();
}

bool mt_libc_find_threads(void)
{
    /* libpthread is never unloaded. The last of the names is filled in last. */
    if (!mt_libc.pthread_attr_getstacksize)
        mt_lookup_all(MT_SCOPE_LATER, THREAD_NAMES, &mt_libc);
    return mt_libc.pthread_attr_getstacksize && mt_libc.pthread_key_create;
}
