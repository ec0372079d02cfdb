/* Has functions to put uprobes on.
 *
 *   probed N [PROGRAM]         calls them N times, and then runs PROGRAM (-DEXECS: in its place)
 *   probed flood N             calls only add()
 *   probed serve               calls them on a second thread, and opens a file, until it is ended
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline, used))
#else
#define KEPT __attribute__((noipa, used))
#endif

#if defined __arm__
#define COMPRESSED __attribute__((target("thumb")))
#elif defined __mips__ && _MIPS_SIM == _ABIO32
#define COMPRESSED __attribute__((mips16))
#else
#define COMPRESSED
#endif

static volatile long total;
static char *volatile copy;

KEPT COMPRESSED int compressed(int value)
{
    return value + 1;
}

KEPT int add(int first, int second)
{
    total += first;
    return first + second;
}

#ifdef JUMPS
static jmp_buf way_out;
#endif

KEPT int measure(const char *text)
{
#ifdef JUMPS
    if (!*text)
        longjmp(way_out, 1);
#endif
    free(copy = strdup(text));
    return (int)strlen(text) + add(0, 0);
}

KEPT static void work(int round)
{
    total += add(round, 40);
    total += measure("a \"b\"\033[2J\n\xff");
}

static void *serve(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    puts("waiting");
    fflush(stdout);
    for (;; usleep(50000)) {
        work(2);
        close(open("/no/such/file", O_RDONLY));
        total += read(-1, NULL, 0);
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "serve") == 0) {
        pthread_t thread;
        return pthread_create(&thread, NULL, serve, NULL) || pthread_join(thread, NULL);
    }
    if (strcmp(argv[1], "flood") == 0) {
        for (int left = atoi(argv[2]); left; left--)
            add(left, 0);
        return 0;
    }
    for (int round = 0; round < atoi(argv[1]); round++)
        work(round);
    printf("%ld\n", total);
    fflush(stdout);
#ifdef EXECS
    return argc > 2 && execv(argv[2], &argv[2]);
#else
    return argc > 2 && system(argv[2]);
#endif
}
