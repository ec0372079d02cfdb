/* The messages that are not allocations: stacks, modules, threads, forks and the exit. */
#pragma once

#include "collector/model/process.h"

/* `writer` is NULL if the message's thread is not known. Returns false if it cannot be applied. */
bool mt_apply_announcement(MtProcess *process, MtWriterState *writer, const MtMessage *message);

/* The node that the shim's id stands for, or 0. */
uint32_t mt_announced_node(const MtProcess *process, uint32_t shim_id);
