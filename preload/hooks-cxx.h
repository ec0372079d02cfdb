/* C++'s new and delete, and the string functions that some allocators replace. */
#pragma once

void mt_cxx_find_operators(void);
