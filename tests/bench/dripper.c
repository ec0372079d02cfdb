/* Usage: dripper BLOCKS-PER-SECOND PROGRESS-FILE
 *
 * Loses blocks of 16 to 48 bytes until it is killed. The file has how many so far. */
#include "tests/programs/program.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TURNS_PER_SECOND = 20, LEAST_BYTES = 16, SIZES = 33 };

OWN_FRAME static void drip(void)
{
    size_t size = LEAST_BYTES + (size_t)random() % SIZES;
    void *block = malloc(size);
    require(block != NULL);
    keep(memset(block, 1, size)); /* NOLINT(clang-analyzer-unix.Malloc) */
}

int main(int argc, char **argv)
{
    require(argc == 3);
    long per_turn = strtol(argv[1], NULL, 10) / TURNS_PER_SECOND;
    int progress = open(argv[2], O_WRONLY | O_CREAT, 0644);
    for (long count = per_turn;; count += per_turn) {
        for (long i = 0; i < per_turn; i++)
            drip();
        char line[32];
        int length = snprintf(line, sizeof line, "%ld\n", count);
        require(pwrite(progress, line, (size_t)length, 0) == length);
        usleep(1000000 / TURNS_PER_SECOND);
    }
}
