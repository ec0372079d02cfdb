#include "collector/server/key.h"

#include "collector/base/autoclose.h"
#include "collector/base/notices.h"
#include "collector/base/state-folder.h"
#include "common/noise.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { GROUPS = 4, GROUP_LETTERS = 4, GETRANDOM_NONBLOCK = 1 };

bool mt_random_bytes(void *out, size_t size)
{
#ifdef SYS_getrandom
    if (syscall(SYS_getrandom, out, size, GETRANDOM_NONBLOCK) == (long)size)
        return true;
#endif
    mt_autoclose int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, out, size) == (ssize_t)size;
}

/* 80 bits, in letters that are hard to misread from a serial console. */
static bool invent(MtKey *key)
{
    uint8_t random[GROUPS * GROUP_LETTERS];
    if (!mt_random_bytes(random, sizeof random))
        return false;
    memset(key->text, 0, sizeof key->text);
    char *next = key->text;
    for (size_t i = 0; i < sizeof random; i++) {
        if (i && i % GROUP_LETTERS == 0)
            *next++ = '-';
        *next++ = "abcdefghijkmnpqrstuvwxyz23456789"[random[i] % 32];
    }
    return true;
}

static bool is_private(int fd, mode_t forbidden)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & forbidden);
}

static bool read_stored(MtKey *key, int folder)
{
    mt_autoclose int fd = openat(folder, "key", O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    char stored[sizeof key->text] = "";
    if (fd < 0 || !is_private(fd, 0077) || read(fd, stored, sizeof stored - 1) <= 0)
        return false;
    stored[strcspn(stored, " \t\r\n")] = '\0';
    memset(key->text, 0, sizeof key->text);
    mt_text_copy(key->text, sizeof key->text, stored);
    return *key->text;
}

/* It replaces a file that others could read. */
static bool store(MtKey *key, int folder)
{
    char draft[32];
    snprintf(draft, sizeof draft, "key.%d", (int)getpid());
    unlinkat(folder, draft, 0);
    mt_autoclose int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && dprintf(fd, "%s\n", key->text) > 0 && (fsync(fd) == 0 || errno == EINVAL) &&
        renameat(folder, draft, folder, "key") == 0)
        return true;
    int error = errno;
    unlinkat(folder, draft, 0);
    errno = error;
    return false;
}

bool mt_key_load(MtKey *key)
{
    const char *given = getenv("MEMTRACE_KEY");
    if (given && *given) {
        key->is_given = strcmp(given, MT_NO_KEY) != 0;
        mt_text_copy(key->text, sizeof key->text, given);
        if (strlen(given) > MT_MAX_KEY_BYTES)
            mt_notice("cannot listen: MEMTRACE_KEY is longer than %d bytes", MT_MAX_KEY_BYTES);
        return strlen(given) <= MT_MAX_KEY_BYTES;
    }
    mt_autoclose int folder = mt_state_folder_open(true);
    if (folder >= 0 && (read_stored(key, folder) || (invent(key) && store(key, folder))))
        return true;
    mt_notice("cannot keep the key in %s: %s; MEMTRACE_STATE names another folder",
              mt_state_folder_path(), strerror(folder < 0 ? -folder : errno));
    if (invent(key))
        return true;
    mt_notice("cannot listen: no random numbers for a key; set MEMTRACE_KEY");
    return false;
}

const char *mt_key_describe(const MtKey *key)
{
    return key->is_given ? "from MEMTRACE_KEY" : key->text;
}
