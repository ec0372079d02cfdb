/* Books what is not heap and not a plain mapping: threads and their stacks, System V segments, the
 * program's own part of the break, and descriptors. Whatever has an address goes in the process's
 * mappings, where its site tells the kind. */
#pragma once

#include "collector/model/process.h"

static inline bool mt_message_is_resource(const MtMessage *message)
{
    return message->type >= MT_MESSAGE_OPEN && message->type <= MT_MESSAGE_BREAK;
}

/* The kind of site that the message needs, or MT_SITE_KINDS if it has no stack. */
MtSiteKind mt_resources_kind(const MtProcess *process, const MtMessage *message);

/* `site` is MT_NO_SITE if there is none. Returns false if the message could not be booked. */
bool mt_resources_apply(MtProcess *process, const MtMessage *message, uint32_t site);

/* Compares a bounded part of the descriptors and segments with the kernel's, if that is due. */
void mt_resources_tend(MtProcess *process);

/* The last comparison, for a process that has begun to exit. */
void mt_resources_note_exit(MtProcess *process);
