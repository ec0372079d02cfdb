/* Memory to share with a traced process: a memfd, or an unlinked file on older kernels. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Every name starts with this. It shows in the memory map of each process that shares the memory.
 */
#define MT_SHARED_NAME "memtrace"

enum { MT_SHARED_NAME_BYTES = 96 };

typedef struct {
    void *memory;
    int own_fd;
    /* To pass on and then close. It holds a lock that lasts as long as any mapping made from it,
     * which is until the process exits or calls exec. */
    int locked_fd;
} MtSharedMemory;

/* Only the first `usable_bytes` may be touched. Returns 0 or a negative errno. */
int mt_shared_memory_create(const char *name, size_t size, size_t usable_bytes,
                            MtSharedMemory *out);

/* An empty file of the same kind, to read and write. Returns a descriptor, or -1 with errno set. */
int mt_shared_memory_create_file(void);

/* Zeroes these bytes and makes them usable. Returns false if there is no room for them. */
bool mt_shared_memory_provide(int own_fd, size_t start, size_t end);

/* Frees the whole pages among these bytes, which are no longer usable. */
void mt_shared_memory_withdraw(void *memory, size_t start, size_t end);

/* Whether everything that came from `locked_fd` is gone. */
bool mt_shared_memory_is_released(int own_fd);
