/* Helpers for comparison functions. Each returns -1, 0 or 1. */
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
