/* The few instructions on which a borrowed thread makes system calls, and its way back.
 *
 * The stub starts with the instruction for a call. The keeper sets the thread's registers for that,
 * and takes it back at the call's end. If the keeper dies instead, the thread runs on into the
 * rest: it restores its signal mask and its registers from a frame on its stack, and goes on where
 * it was.
 *
 * From the stack pointer up, the frame has room for a call's arguments, the number and the four
 * arguments of the call that restores the mask, that mask, the registers that a call can change, in
 * the order of machine.c, and the address to go on at. This file is also read by the assembler. */
#pragma once

#if defined(__x86_64__)
#define MT_FRAME_WORD_BYTES 8
#define MT_FRAME_REGISTER_COUNT 9
#elif defined(__i386__)
#define MT_FRAME_WORD_BYTES 4
#define MT_FRAME_REGISTER_COUNT 7
#elif defined(__aarch64__)
#define MT_FRAME_WORD_BYTES 8
#define MT_FRAME_REGISTER_COUNT 7
#elif defined(__arm__)
#define MT_FRAME_WORD_BYTES 4
#define MT_FRAME_REGISTER_COUNT 8
#elif defined(__mips64)
#define MT_FRAME_WORD_BYTES 8
#define MT_FRAME_REGISTER_COUNT 19
#else
#define MT_FRAME_WORD_BYTES 4
#define MT_FRAME_REGISTER_COUNT 19
#endif

/* What a function may use below the stack pointer. The frame ends there. */
#ifdef __x86_64__
#define MT_RED_ZONE_BYTES 128
#else
#define MT_RED_ZONE_BYTES 0
#endif

#define MT_FRAME_UNBLOCK_AT 32
#define MT_FRAME_MASK_AT (MT_FRAME_UNBLOCK_AT + 6 * MT_FRAME_WORD_BYTES)
#define MT_FRAME_REGISTERS_AT (MT_FRAME_MASK_AT + 16)
#define MT_FRAME_PC_AT (MT_FRAME_REGISTERS_AT + MT_FRAME_REGISTER_COUNT * MT_FRAME_WORD_BYTES)
#define MT_FRAME_BYTES (MT_FRAME_PC_AT + MT_FRAME_WORD_BYTES)

#define MT_MAX_STUB_BYTES 160

#ifndef __ASSEMBLER__
#include <stdint.h>

extern const uint8_t mt_stub_start[], mt_stub_end[];
#endif
