/* The numbered findings, which open the text report and explain a failed check. */
#pragma once

#include "viewer/analysis/findings/finding.h"

#include <stdio.h>

enum { MV_ANSWER_LINES = 60 };

typedef struct MvAnswer MvAnswer;

/* Puts the first findings into words, which loads the symbols that they need. Borrows both. */
MvAnswer *mv_answer_new(const GPtrArray *findings, const MvResult *result);
void mv_answer_free(MvAnswer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvAnswer, mv_answer_free)

/* Lists as many findings as fit in `room` lines, and spends the lines that are left on details of
 * the first ones. It says how many it left out. */
void mv_answer_write(const MvAnswer *self, guint room, FILE *out);
