/* The shim's own memory: zeroed, never freed, and taken without a lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns NULL if the kernel gives no more memory. */
void *mt_arena_take(size_t size);

/* Sets aside address space for later calls, which then make no system call. */
bool mt_arena_reserve(size_t size);
