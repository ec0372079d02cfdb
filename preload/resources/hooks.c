/* The hooks that only pass a few words on and look at the result. They share one body, so that each
 * adds only a few instructions to the shim. */
#include "common/format.h"
#include "preload/base/libc.h"
#include "preload/resources/descriptors.h"
#include "preload/resources/forward.h"
#include "preload/resources/record.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ipc.h>

typedef enum {
    ROLE_OWN, /* The function has a hook of its own. */
    ROLE_OPENS,
    ROLE_OPENS_STREAM,
    ROLE_OPENS_FOLDER,
    ROLE_OPENS_PAIR_IN_FIRST,
    ROLE_OPENS_PAIR_IN_FOURTH,
    ROLE_COPIES,
    ROLE_CONTROLS,
    ROLE_RECEIVES,
    ROLE_CLOSES,
    ROLE_CLOSES_STREAM,
    ROLE_CLOSES_FOLDER,
    ROLE_JOINS,
    ROLE_DETACHES,
    ROLE_CONTROLS_SEGMENT,
} Role;

enum { MT_SITE_NONE = 0 };

#define ROW(name, arguments, role, kind) { ROLE_##role, MT_SITE_##kind },

static const struct {
    uint8_t role;
    uint8_t kind;
} functions[] = { MT_RESOURCE_FUNCTIONS(ROW) };

/* A stream in memory has no descriptor, and asking for it sets errno. */
static int descriptor_of(long stream)
{
    int saved_errno = errno;
    int fd = stream ? mt_libc.fileno((void *)stream) : -1;
    errno = saved_errno;
    return fd;
}

/* A release is recorded before the call, since another thread may get the same number at once. */
static void record_before(Role role, long first)
{
    if (role == ROLE_CLOSES)
        mt_descriptor_closes((int)first);
    else if (role == ROLE_CLOSES_STREAM)
        mt_descriptor_closes(descriptor_of(first));
    else if (role == ROLE_CLOSES_FOLDER && first)
        mt_descriptor_closes(mt_libc.dirfd((void *)first));
    else if (role == ROLE_DETACHES)
        mt_resource_record(MT_MESSAGE_THREAD_DETACH, 0, (uintptr_t)first, 0);
}

static void record_after(Role role, MtSiteKind kind, const long *words, long result)
{
    int number = (int)result;
    if (role == ROLE_CONTROLS && ((int)words[1] == F_DUPFD || (int)words[1] == F_DUPFD_CLOEXEC))
        role = ROLE_COPIES;

    if (role == ROLE_OPENS) {
        mt_descriptor_opened(number, kind, -1);
    } else if (role == ROLE_OPENS_STREAM) {
        mt_descriptor_opened(descriptor_of(result), kind, -1);
    } else if (role == ROLE_OPENS_FOLDER && result) {
        mt_descriptor_opened(mt_libc.dirfd((void *)result), kind, -1);
    } else if ((role == ROLE_OPENS_PAIR_IN_FIRST || role == ROLE_OPENS_PAIR_IN_FOURTH) && !number) {
        const int *pair = (const int *)words[role == ROLE_OPENS_PAIR_IN_FIRST ? 0 : 3];
        for (int i = 0; pair && i < 2; i++)
            mt_descriptor_opened(pair[i], kind, -1);
    } else if (role == ROLE_COPIES && number != (int)words[0]) {
        mt_descriptor_opened(number, kind, (int)words[0]);
    } else if (role == ROLE_RECEIVES && result >= 0) {
        mt_descriptors_received((const struct msghdr *)words[1]);
    } else if (role == ROLE_JOINS && !number) {
        mt_resource_record(MT_MESSAGE_THREAD_JOIN, 0, (uintptr_t)words[0], 0);
    } else if (role == ROLE_CONTROLS_SEGMENT && !number && (int)words[1] == IPC_RMID) {
        mt_resource_record(MT_MESSAGE_SEGMENT_REMOVE, (uint32_t)words[0], 0, 0);
    }
}

static long fail_as_missing(Role role)
{
    if (role == ROLE_JOINS || role == ROLE_DETACHES)
        return ENOSYS;
    errno = ENOSYS;
    return role == ROLE_OPENS_STREAM ? 0 : -1;
}

static MT_NOINLINE long pass4(long a, long b, long c, long d, MtResourceFunction function)
{
    MtWordFunction *next = mt_resource_next(function);
    Role role = functions[function].role;
    if (!next)
        return fail_as_missing(role);
    record_before(role, a);
    long result = next(a, b, c, d);
    record_after(role, functions[function].kind, (const long[]){ a, b, c, d }, result);
    return result;
}

/* ARM and MIPS pass four words in registers, so a hook can jump here without a frame. */
static MT_NOINLINE long pass3(long a, long b, long c, MtResourceFunction function)
{
    return pass4(a, b, c, 0, function);
}

/* On i686 a hook may overwrite its first argument's slot, which these callers do not provide. */
#define DEFINE_0(name)                             \
    MT_HOOK(long, name, (void))                    \
    {                                              \
        return pass3(0, 0, 0, MT_FUNCTION_##name); \
    }
#define DEFINE_3(name)                             \
    MT_HOOK(long, name, (long a, long b, long c))  \
    {                                              \
        return pass3(a, b, c, MT_FUNCTION_##name); \
    }
#define DEFINE_4(name)                                    \
    MT_HOOK(long, name, (long a, long b, long c, long d)) \
    {                                                     \
        return pass4(a, b, c, d, MT_FUNCTION_##name);     \
    }
#define DEFINE_OWN(name)
#define DEFINE(name, arguments, role, kind) DEFINE_##arguments(name)

MT_RESOURCE_FUNCTIONS(DEFINE)
