/* Turns the calling thread's stack into a node id.
 *
 * A stack that is in the thread's cache is not walked at all. Any other usually shares its outer
 * frames with the thread's previous stack, so only the new frames are walked. The walk joins the
 * previous stack at a frame with the same pc, sp and frame registers, after checking that every
 * return address from there to the root is unchanged. A stack is kept for this only if it is
 * complete, lies on the thread's own stack, and has no guessed or interrupted frame. */
#pragma once

#include "preload/stack/threads.h"

/* Changes `registers`. If room for stacks is short, a new one keeps only its inner frames. */
uint32_t mt_walk(MtThread *thread, MtRegisters *registers);
