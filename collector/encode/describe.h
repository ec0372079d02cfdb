/* Writes the collector's state in the stream's terms. `since` is an epoch: what last changed
 * before it is left out. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/model/model.h"

void mt_describe_segment(MtEncoder *encoder, uint64_t collector_id, MtReason reason, uint32_t run);

/* A gap, sync or clock record. */
void mt_describe_moment(MtEncoder *encoder, MtRecordType type, uint64_t tick);

void mt_describe_notice(MtEncoder *encoder, uint64_t tick, const char *text);
void mt_describe_notices(MtEncoder *encoder, uint32_t since);

/* One row. Consecutive nodes have consecutive ids, and consecutive totals one process. */
void mt_describe_node(MtEncoder *encoder, uint32_t id, const MtStackNode *node);
void mt_describe_total(MtEncoder *encoder, const MtProcess *process, uint32_t id,
                       const MtSite *site);

/* These two go on from `*sent`, and advance it. Nodes come at most `limit` at a time. */
void mt_describe_modules(const MtModel *model, MtEncoder *encoder, uint32_t *sent);
void mt_describe_nodes(const MtModel *model, MtEncoder *encoder, uint32_t *sent, uint32_t limit);

/* The process, its threads and its loads. */
void mt_describe_process(MtEncoder *encoder, const MtProcess *process, uint32_t since);

/* Its samples and its state. */
void mt_describe_progress(MtEncoder *encoder, const MtProcess *process, uint32_t since);

/* Its sites from `first` on, without their counters. */
void mt_describe_sites(MtEncoder *encoder, const MtProcess *process, uint32_t first);

/* Its totals, from site `first` on, until about one chunk is full. Returns where to go on. */
uint32_t mt_describe_totals(MtEncoder *encoder, const MtProcess *process, uint32_t since,
                            uint32_t first);
