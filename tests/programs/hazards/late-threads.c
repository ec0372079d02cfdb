/* A plugin that is the first to use threads and shared memory. Before glibc 2.34, it brings the
 * libraries that have them. */
#include "tests/programs/hazards/hazard.h"

LEAKER(in_thread, 4, 25)

static void *run(void *unused)
{
    in_thread();
    return unused;
}

void *use_threads(size_t unused);
void *use_threads(size_t unused)
{
    (void)unused;
    EXPECT(shm_open("/memtrace-test-absent", O_RDONLY, 0) == -1 && errno == ENOENT);
    EXPECT(pthread_setname_np(pthread_self(), "renamed") == 0);
    join_thread(start_thread(run, NULL));
    return keep(&in_thread);
}
