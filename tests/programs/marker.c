/* Usage: marker COUNT PAUSE_US. Sets that many marks, and keeps a block of 100 bytes after each. */
#include "preload/memtrace.h"
#include "tests/programs/program.h"

#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    useconds_t pause_us = (useconds_t)strtoul(argv[2], NULL, 10);
    for (long i = 1, count = strtol(argv[1], NULL, 10); i <= count; i++) {
        char label[32];
        snprintf(label, sizeof label, "%ld", i);
        memtrace_mark(label);
        LEAK(1, 100);
        if (pause_us)
            usleep(pause_us);
    }
    return 0;
}
