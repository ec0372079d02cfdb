/* The results of comparison functions. */
#pragma once

#include <glib.h>

static inline int mv_ascending(guint64 left, guint64 right)
{
    return (left > right) - (left < right);
}

static inline int mv_descending(guint64 left, guint64 right)
{
    return mv_ascending(right, left);
}
