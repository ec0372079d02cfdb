/* Runs a program under the collector. */
#pragma once

#include <gio/gio.h>

/* The arguments of "memtraced run -o OUTPUT -- COMMAND", with memtraced found beside this program
 * or else on PATH. */
GStrv mv_launch_arguments(const char *output, char *const *command, GError **error);
