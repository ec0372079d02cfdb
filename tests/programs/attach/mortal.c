/* Preloaded into memtraced. Kills a keeper just before the request of ptrace that $COUNTDOWN, a
 * file, has the number of. Only requests that change a thread count. The file is then emptied. */
#include "tests/programs/program.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CONTINUE = 7, SET_REGISTERS = 13, DETACH = 17, TO_CALL = 24, SET_SET = 0x4205 };

static void count_down(void)
{
    static long count;
    const char *path = getenv("COUNTDOWN");
    FILE *file = path ? fopen(path, "r") : NULL;
    char text[16] = "";
    bool is_due = file && fgets(text, sizeof text, file) && ++count == strtol(text, NULL, 10);
    if (file)
        fclose(file);
    if (is_due && truncate(path, 0) == 0)
        kill(getpid(), SIGKILL);
}

long syscall(long number, ...)
{
    long words[6];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    if (number == SYS_ptrace && (words[0] == CONTINUE || words[0] == SET_REGISTERS ||
                                 words[0] == DETACH || words[0] == TO_CALL || words[0] == SET_SET))
        count_down();
    static long (*next)(long, ...);
    next = next ? next : (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
