/* The short way for nearly every message: a small heap block comes or goes, in a page that the
 * table has and at a site that is known. It does what the table and the ledger would do, with all
 * that is the same for a run of messages worked out once. */
#pragma once

#include "collector/model/process.h"

/* Applies messages up to the first that is not of this kind, and returns that one, or `end`. There
 * are at most MT_BATCH_MESSAGES. */
const MtMessage *mt_apply_plain(MtProcess *process, const MtMessage *first, const MtMessage *end);

/* Has the processor fetch what these messages will need of a large table, all at once rather than
 * one after another. */
void mt_apply_plain_prefetch(const MtProcess *process, const MtMessage *first,
                             const MtMessage *end);
