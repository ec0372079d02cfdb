// The runtimes keep many blocks for good. One of 40 bytes is the program's own leak.
#include "tests/programs/program.h"

#include <cstdio>
#include <dlfcn.h>
#include <iostream>
#include <string>
#include <thread>

OWN_FRAME static void forget()
{
    keep(new char[40]);
}

int main()
{
    forget();
    std::printf("%s\n", dlsym(RTLD_DEFAULT, "no_such_symbol") ? "found" : "missing");
    std::thread([] { std::cout << std::string(100, 'x').size() << std::endl; }).join();
}
