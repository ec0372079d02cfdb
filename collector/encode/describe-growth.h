/* Writes a process's growth history, as history chunks. `since` is as in describe.h. */
#pragma once

#include "collector/encode/encoder.h"
#include "collector/model/process.h"

void mt_describe_growth(MtEncoder *encoder, const MtProcess *process, uint32_t since);

/* Names each node that it would refer to, for an encoder with these `light_bytes`. */
void mt_describe_growth_visit_nodes(const MtProcess *process, uint64_t light_bytes,
                                    void (*visit)(void *context, uint32_t node), void *context);
