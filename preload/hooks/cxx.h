/* C++'s new and delete, and the string functions that some allocators replace. */
#pragma once

/* A lookup that fails allocates, and in a C program these do. So they wait for the constructor or
 * the first operator: any other hook may be called under the lock of the program's own malloc. */
void mt_cxx_find_operators(void);
