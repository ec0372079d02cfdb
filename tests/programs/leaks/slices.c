/* Loses 200 nodes of GLib's lists, and prints what it sees of G_SLICE. It loads GLib itself unless
 * that is there already. */
#include "tests/programs/program.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static void *(*prepend)(void *list, void *data);

OWN_FRAME static void lose_list(void)
{
    for (int i = 0; i < 200; i++)
        keep(prepend(NULL, NULL));
}

int main(void)
{
    void *glib = dlopen("libglib-2.0.so.0", RTLD_NOW);
    require(glib && (prepend = dlsym(glib, "g_list_prepend")));
    lose_list();
    char stack[8192];
    keep(memset(stack, 0, sizeof stack));
    printf("%s\n", getenv("G_SLICE") ? "set" : "unset");
    fflush(stdout);
    return system("echo ${G_SLICE-unset}");
}
