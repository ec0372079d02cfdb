/* Names for blocks that have no stack, and are grouped by size and class: those of an inspected
 * process, and those from before attaching. Free the strings. */
#pragma once

#include "viewer/analysis/frames/resolver.h"

/* "48 bytes", or "41 to 56 bytes" where the allocator keeps no exact size. It is translated. */
char *mv_describe_group_sizes(const MvResolver *resolver, guint32 node);

/* NULL if the group has no class. */
char *mv_name_group_class(MvResolver *resolver, guint32 node);

/* The name of the group's frame, which is the same in every language. */
char *mv_name_group_frame(MvResolver *resolver, guint32 node);

/* The class that a symbol is the vtable of, or NULL. */
char *mv_name_class(const char *symbol);
