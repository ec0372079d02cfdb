/* A finding in words, as the reports and the window all put it. Everything is printable. */
#pragma once

#include "viewer/analysis/findings/finding.h"

typedef struct {
    char *text;
    gboolean is_essential; /* The others are left out where room is short. */
} MvFindingDetail;

typedef struct {
    char *subject; /* The function, or else the process or the part of the device. */
    char *process; /* "sensord (pid 412)" or "12 processes of sh"; NULL if that is the subject. */
    /* What it does, how fast and how surely: "grows by 3.2 MiB/h since 2:10, to 1.2 MiB (heap,
     * still reachable); high confidence". */
    char *verdict;
    GArray *details; /* MvFindingDetail: who holds it, and then the rest. */
} MvFindingText;

/* Blocks while it finds the holders' names. */
MvFindingText *mv_describe_finding(const MvFinding *finding, const MvResult *result);
void mv_finding_text_free(MvFindingText *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvFindingText, mv_finding_text_free)

/* Only the subject. Free it. */
char *mv_describe_finding_subject(const MvFinding *finding);

/* Whether a list should name the process of a finding: only if the result has several, and the
 * finding before is not from the same one. */
gboolean mv_finding_needs_process(const GPtrArray *findings, guint index, const MvResult *result);
