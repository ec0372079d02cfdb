/* Books each open descriptor as one block of its kind. The shim's messages give the stacks, and
 * /proc has the last word, since libc and the kernel open and close some without a hook. */
#pragma once

#include "collector/model/process.h"

/* The kind of an MT_MESSAGE_OPEN. A copy has the kind of its original. */
MtSiteKind mt_descriptors_kind(const MtProcess *process, const MtMessage *message);

/* Replaces whatever had that number. Returns false if it could not be booked. */
bool mt_descriptors_open(MtProcess *process, uint32_t number, uint32_t site);

void mt_descriptors_close(MtProcess *process, uint32_t number);

/* Compares the next few hundred descriptors with /proc: drops those that are gone, corrects kinds,
 * and books new ones without a stack. Returns true if there are more to compare. */
bool mt_descriptors_compare(MtProcess *process);
