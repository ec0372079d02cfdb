/* musl 1.1.20 to 1.2.0 take a library that defines malloc for another allocator. They then refuse
 * every aligned allocation, and their calloc makes each page resident. */
#pragma once

/* If this may be such a musl, and the shim is all that stands before its allocator, gives mt_next
 * functions that do what musl's would without the shim. */
void mt_old_musl_make_up(void);
