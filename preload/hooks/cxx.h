/* C++'s new and delete, and the string functions that some allocators replace. */
#pragma once

/* Looks up the real operators. In a C program the lookup fails, and a failing dlsym allocates. So
 * only the constructor and the operators call this: any other hook may run while the program's own
 * malloc holds its lock. */
void mt_cxx_find_operators(void);
