/* Memory to share with a traced process: a memfd, or an unlinked file on older kernels. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *memory;
    int own_fd;
    /* To pass on and then close. It holds a lock that lasts as long as any mapping made from it,
     * which is until the process exits or calls exec. */
    int locked_fd;
} MtSharedMemory;

/* Returns 0 or a negative errno. */
int mt_shared_memory_create(size_t size, MtSharedMemory *out);

/* Whether everything that came from `locked_fd` is gone. */
bool mt_shared_memory_is_released(int own_fd);
