/* What the writers in this folder share. */
#pragma once

#include "viewer/export/writers.h"

gboolean mv_metric_is_bytes(MvMetric metric);

/* Runs the result's query again, to get the stacks of other metrics. */
MvResult *mv_query_again(const MvResult *result, guint stack_metrics, GError **error);

/* MvStackValue, one for each process and stack that has a value, in that order. Free the array. */
GArray *mv_sum_stacks(const MvResult *result, MvMetric metric);

/* The command line of the result's first process, printable. Free it. */
char *mv_describe_command(const MvResult *result);

/* The part of the query's range that the capture has, which is never empty. */
MvRange mv_asked_range(const MvResult *result);

/* Gives each distinct key a number, from 1. */
typedef struct {
    GHashTable *numbers;
    GPtrArray *keys; /* In order. */
} MvNumbering;

void mv_numbering_init(MvNumbering *self);
void mv_numbering_clear(MvNumbering *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MvNumbering, mv_numbering_clear)

/* Copies `key`. `is_new` may be NULL. */
guint mv_numbering_get(MvNumbering *self, const char *key, gboolean *is_new);

/* A key that is equal for all frames of one function. Free it. */
char *mv_function_key(const MvFrame *frame);
