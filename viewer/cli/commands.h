/* The commands. Each takes its NULL-terminated operands and returns the exit status; one that sets
 * `error` ends with status 2, whatever it returns. */
#pragma once

#include "viewer/cli/options.h"
#include "viewer/link/link.h"

#include <stdio.h>

enum { MV_EXIT_OVER_LIMIT = 1, MV_EXIT_BAD_INPUT = 2 };

int mv_command_report(const MvOptions *options, char **operands, GError **error);
int mv_command_export(const MvOptions *options, char **operands, GError **error);
int mv_command_check(const MvOptions *options, char **operands, GError **error);
int mv_command_diff(const MvOptions *options, char **operands, GError **error);
int mv_command_mark(const MvOptions *options, char **operands, GError **error);
int mv_command_record(const MvOptions *options, char **operands, GError **error);
int mv_command_run(const MvOptions *options, char **operands, GError **error);
int mv_command_window(const MvOptions *options, char **operands, GError **error);

extern const MvCommand mv_deploy_command, mv_why_command;

extern const MvCommand mv_inspect_command, mv_attach_command, mv_detach_command;

/* Whether this memview has a window, and there is a display for it. */
gboolean mv_can_show_window(void);
/* Opens an inspection from the options' device, and says why there is no more than that. */
void mv_show_inspection(const MvOptions *options, const char *path, const char *refusal,
                        GError **error);

/* One line on standard error. */
void mv_print_message(const char *message);
/* Takes `lines`. */
void mv_print_messages(GPtrArray *lines);

/* Its problems and missing symbols, each after the name of its file. */
void mv_print_problems_of(const MvResult *result);

/* Fails if the result has no value for the metric, which must not look like a zero. */
gboolean mv_require_metric(const MvResult *result, MvMetric metric, GError **error);

/* Runs a query on a file, with a new resolver. */
MvResult *mv_query_path(const MvOptions *options, const MvQuery *asked, const char *path,
                        GError **error);
/* Runs the options' query on a file, or on the one operand. The result's query has a resolver. */
MvResult *mv_query_file(const MvOptions *options, const char *path, guint stack_metrics,
                        GError **error);
MvResult *mv_query_operand(const MvOptions *options, char **operands, guint stack_metrics,
                           GError **error);

/* Closes `out`, unless it is standard output, and reports any failure to write. */
void mv_finish_output(FILE *out, const char *path, GError **error);

/* Asks for the key on a terminal, if none was given and one is needed. */
gboolean mv_connect(MvLink *link, const MvOptions *options, GError **error);
