/* Usage: as-nobody PROGRAM ARGUMENT... */
#include "tests/programs/program.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    require(argc > 1 && setgid(65534) == 0 && setuid(65534) == 0);
    return execv(argv[1], &argv[1]);
}
