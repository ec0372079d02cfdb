/* Usage: loader [LIBRARY FUNCTION BYTES]... Loads each plugin, leaks through it and unloads it. */
#include "tests/programs/program.h"

#include <dlfcn.h>

OWN_FRAME static void visit(const char *path, const char *name, size_t bytes)
{
    void *library = dlopen(path, RTLD_NOW);
    require(library != NULL);
    void *(*allocate)(size_t) = (void *(*)(size_t))dlsym(library, name);
    require(allocate && allocate(bytes) && dlclose(library) == 0);
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 2 < argc; i += 3)
        visit(argv[i], argv[i + 1], atoi(argv[i + 2]));
    return 0;
}
