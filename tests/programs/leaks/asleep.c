/* For x86-64. Exits while two threads sleep, each with the address of a block's last word in a
 * register. To glibc, that is also the address of the next chunk. */
#include "tests/programs/leaks/scrub.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BLOCK_BYTES = 152, LAST_WORD = 144 };

static _Atomic long sleepers[2];

#define SLEEP_WITH(disguised, constraint)                        \
    __asm__ volatile("not %0; 1: mov %1, %%eax; syscall; jmp 1b" \
                     : "+" constraint(disguised)                 \
                     : "i"(SYS_pause)                            \
                     : "rax", "rcx", "r11", "memory")

OWN_FRAME static uintptr_t lose_in_scratch_register(void)
{
    return ~((uintptr_t)keep(calloc(1, BLOCK_BYTES)) + LAST_WORD);
}

OWN_FRAME static uintptr_t hold_in_saved_register(void)
{
    return ~((uintptr_t)keep(calloc(1, BLOCK_BYTES)) + LAST_WORD);
}

static void *fall_asleep(void *sleeper)
{
    uintptr_t block = sleeper == sleepers ? lose_in_scratch_register() : hold_in_saved_register();
    scrub();
    *(_Atomic long *)sleeper = syscall(SYS_gettid);
    if (sleeper == sleepers)
        SLEEP_WITH(block, "S");
    else
        SLEEP_WITH(block, "b");
    return NULL;
}

static int is_asleep(long tid)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%ld/stat", tid);
    FILE *file = fopen(path, "r");
    require(file && fscanf(file, "%*d %*s %c", &state) == 1 && fclose(file) == 0);
    return state == 'S';
}

int main(void)
{
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, fall_asleep, (void *)&sleepers[i]) == 0);
        while (!sleepers[i] || !is_asleep(sleepers[i]))
            usleep(1000);
    }
    return 0;
}
