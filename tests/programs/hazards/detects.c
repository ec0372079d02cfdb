/* Fails if it finds a function of an allocator that it does not have. */
#include <dlfcn.h>
#include <stddef.h>

void *mallocx(size_t size, int flags) __attribute__((weak));
void *tc_malloc(size_t size) __attribute__((weak));

int main(void)
{
    return mallocx || tc_malloc || dlsym(RTLD_DEFAULT, "mi_malloc") ||
           dlsym(RTLD_DEFAULT, "sdallocx") || dlsym(RTLD_DEFAULT, "je_mallctl");
}
