/* What the hazard programs share. Each has several cases, and its first argument names one. */
#pragma once

#include "tests/programs/program.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline void expect_at(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    dprintf(STDERR_FILENO, "line %d: expected %s (errno %d)\n", line, condition, errno);
    _Exit(99);
}

#define EXPECT(condition) expect_at(condition, #condition, __LINE__)

/* Runs statements that succeed, and so leave errno alone. */
#define KEEPING_ERRNO(...)     \
    do {                       \
        errno = EDOM;          \
        __VA_ARGS__;           \
        EXPECT(errno == EDOM); \
    } while (0)

/* Defines a function that leaves `blocks` blocks of `bytes` each. */
#define LEAKER(name, blocks, bytes)         \
    OWN_FRAME static void name(void)        \
    {                                       \
        KEEPING_ERRNO(LEAK(blocks, bytes)); \
    }

static inline void churn(long blocks, size_t bytes)
{
    while (blocks-- > 0)
        KEEPING_ERRNO(free(keep(malloc(bytes))));
}

static inline void *map_pages(size_t count)
{
    void *pages = mmap(NULL, count * getpagesize(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(pages != MAP_FAILED);
    return pages;
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result = NULL;
    EXPECT(pthread_join(thread, &result) == 0);
    return result;
}

static inline void await_success(pid_t child)
{
    int status = -1;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child);
    EXPECT(status == 0);
}

typedef void *PluginFunction(size_t bytes);

static inline PluginFunction *load_function(const char *path, const char *name, void **library)
{
    *library = dlopen(path, RTLD_NOW);
    EXPECT(*library);
    PluginFunction *function = (PluginFunction *)dlsym(*library, name);
    EXPECT(function);
    return function;
}

/* Leaves a number that differs from run to run in a file, since the output must not. */
static inline void report_figure(const char *name, long value)
{
    int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    EXPECT(fd >= 0 && dprintf(fd, "%ld", value) > 0 && close(fd) == 0);
}

static inline long number(const char *text)
{
    return strtol(text, NULL, 0);
}

typedef struct {
    const char *name;
    void (*run)(char **arguments);
} Case;

#define CASE(name) OWN_FRAME static void name(__attribute__((unused)) char **arguments)

/* Defines main() from a list of { "name", function }. */
#define MAIN(...)                                                \
    int main(int count, char **words)                            \
    {                                                            \
        static const Case cases[] = { __VA_ARGS__ };             \
        int first_errno = errno;                                 \
        setvbuf(stdout, NULL, _IONBF, 0);                        \
        printf("errno %d\n", first_errno);                       \
        for (size_t i = 0; count > 1 && i < COUNT(cases); i++) { \
            if (strcmp(words[1], cases[i].name) == 0) {          \
                cases[i].run(&words[2]);                         \
                return 0;                                        \
            }                                                    \
        }                                                        \
        return 98;                                               \
    }
