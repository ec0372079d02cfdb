/* Turns the calling thread's stack into a node id.
 *
 * A stack that is among the thread's shortcuts is not walked at all. Any other shares most of its
 * frames with the last one, so only the new frames are walked. The walk joins the remembered stack
 * at a frame with the same pc, sp and needed frame registers, once every slot from there to the
 * root is seen to hold what it held. Only a complete stack on the thread's own memory, with no
 * guessed or interrupted frame, is remembered. */
#pragma once

#include "preload/stack/threads.h"

/* Changes `registers`. The result may have MT_NODE_IS_CUT set. */
uint32_t mt_walk(MtThread *thread, MtRegisters *registers);
