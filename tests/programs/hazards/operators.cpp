// Every new and delete. With an argument, also a new that fails. As a library, C can call it.
#include "tests/programs/program.h"

#include <cstdint>
#include <cstdio>
#include <new>

static const std::align_val_t wide{ 64 };
static const std::nothrow_t &quietly = std::nothrow;
static volatile size_t huge = PTRDIFF_MAX - 4096;

extern "C" {

// 12 blocks of 128 bytes, each freed in its own way.
OWN_FRAME void each_operator()
{
    operator delete(keep(operator new(128)));
    operator delete(keep(operator new(128)), 128);
    operator delete(keep(operator new(128, quietly)), quietly);
    operator delete(keep(operator new(128, wide)), wide);
    operator delete(keep(operator new(128, wide)), 128, wide);
    operator delete(keep(operator new(128, wide, quietly)), wide, quietly);
    operator delete[](keep(operator new[](128)));
    operator delete[](keep(operator new[](128)), 128);
    operator delete[](keep(operator new[](128, quietly)), quietly);
    operator delete[](keep(operator new[](128, wide)), wide);
    operator delete[](keep(operator new[](128, wide)), 128, wide);
    operator delete[](keep(operator new[](128, wide, quietly)), wide, quietly);
}

OWN_FRAME void in_handler()
{
    puts("handler");
    keep(operator new(55));
    std::set_new_handler(nullptr);
}

OWN_FRAME void after_throw()
{
    keep(operator new(66));
}

OWN_FRAME void fail_to_allocate()
{
    puts(operator new(huge, quietly) ? "block" : "null");
    std::set_new_handler(in_handler);
    try {
        keep(operator new(huge));
    } catch (const std::bad_alloc &) {
        puts("thrown");
    }
    after_throw();
}

void *from_c(size_t /*bytes*/)
{
    each_operator();
    fail_to_allocate();
    return nullptr;
}
}

int main(int count, char ** /*words*/)
{
    each_operator();
    if (count > 1)
        fail_to_allocate();
    return 0;
}
