/* The commands. Each takes its NULL-terminated operands and returns the exit status; one that sets
 * `error` ends with status 2, whatever it returns. */
#pragma once

#include "viewer/cli/options.h"

enum { MV_EXIT_BAD_INPUT = 2 };

int mv_command_report(const MvOptions *options, char **operands, GError **error);
int mv_command_export(const MvOptions *options, char **operands, GError **error);
int mv_command_record(const MvOptions *options, char **operands, GError **error);
int mv_command_run(const MvOptions *options, char **operands, GError **error);
int mv_command_window(const MvOptions *options, char **operands, GError **error);

/* One line on standard error. */
void mv_print_message(const char *message);
