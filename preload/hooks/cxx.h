/* C++'s new and delete, and the string functions that some allocators replace. */
#pragma once

/* Looks up the real operators. That takes the loader's lock, so only the constructor and the
 * operators call this: any other hook may run while the program's own malloc holds its lock. */
void mt_cxx_find_operators(void);
