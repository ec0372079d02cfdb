/* `mt_autoclose int fd = ...;` closes the descriptor at the end of its scope, if it is one. */
#pragma once

#include <unistd.h>

static inline void mt_close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

#define mt_autoclose __attribute__((cleanup(mt_close_if_open)))

/* Takes the descriptor out of an mt_autoclose variable. */
static inline int mt_steal_fd(int *fd)
{
    int stolen = *fd;
    *fd = -1;
    return stolen;
}
