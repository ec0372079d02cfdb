/* Decides whether a uprobe can harm a program. docs/internals/probes.md gives the reasons.
 *
 * What can be told from the probed file is decided at once. The rest becomes *conditions*, which
 * each process must meet before it gets the probe. Every problem is a constant text. */
#pragma once

#include "common/cursor.h"

enum {
    MT_NEEDS_PLAIN_RETURNS = 1 << 0, /* No code in it leaves a function but by returning. */
    MT_NEEDS_NO_THUMB = 1 << 1,
    MT_NEEDS_ONE_ADDRESS = 1 << 2, /* All processes that have the probe have it at one address. */
    MT_NEEDS_NO_SECCOMP = 1 << 3,
    MT_NEEDS_NO_EXEC = 1 << 4,
    MT_NEEDS_SAFE_NEIGHBOURS = MT_NEEDS_PLAIN_RETURNS | MT_NEEDS_NO_THUMB,
};

typedef struct {
    MtCursor file;
    const char *place; /* See mt_probed_function_find(). */
    bool is_return;
    const char *machine; /* These two describe the kernel, as uname() does. */
    const char *release;
} MtProbeWish;

typedef struct {
    uint64_t offset;
    unsigned conditions;
} MtProbeVerdict;

const char *mt_probe_judge(const MtProbeWish *wish, MtProbeVerdict *out);

/* Why a process with this file in it does not meet the conditions, or NULL. The text goes after the
 * file's path. */
const char *mt_probe_judge_neighbour(const char *path, MtCursor file, unsigned conditions);

/* Why a probe with these conditions cannot be put on processes unseen. */
const char *mt_probe_explain_conditions(unsigned conditions);
