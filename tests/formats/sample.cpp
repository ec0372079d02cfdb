// Has a peak, a leak, recursion, inlining and a mark. With an argument, it then waits for its input
// to end.
#include "preload/memtrace.h"

#include <cstdlib>
#include <string>
#include <unistd.h>
#include <vector>

static void *volatile kept[64];

static inline __attribute__((always_inline)) void *inner(size_t size)
{
    return malloc(size);
}

extern "C" __attribute__((noinline)) void keep()
{
    for (int i = 0; i < 10; i++)
        kept[i] = inner(1000);
}

extern "C" __attribute__((noinline)) void descend(int depth) // NOLINT(misc-no-recursion)
{
    if (depth)
        descend(depth - 1);
    kept[10 + depth] = malloc(500);
}

extern "C" __attribute__((noinline)) void spike()
{
    kept[20] = malloc(3000000);
    usleep(30000);
    free(kept[20]);
}

extern "C" __attribute__((noinline)) void churn()
{
    std::vector<std::string> words;
    for (size_t i = 0; i < 3000; i++) {
        words.emplace_back(20 + i % 50, 'x');
        kept[21] = malloc(i + 1);
        free(kept[21]);
    }
}

int main(int argc, char **argv)
{
    keep();
    descend(3);
    usleep(30000);
    memtrace_mark("warm");
    spike();
    churn();
    usleep(30000);
    return argc > 1 && write(STDOUT_FILENO, "ready\n", 6) == 6 ? (int)read(STDIN_FILENO, argv[1], 1)
                                                               : 0;
}
