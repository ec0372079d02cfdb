/* Tells other threads what slow work is going on, and lets them stop it. */
#pragma once

#include <gio/gio.h>

typedef struct {
    GCancellable *cancellable;
    GMutex lock;
    char *text;
    double fraction;
} MvActivity;

/* May be NULL. It is told of each change, on the thread that makes it. */
extern void (*mv_activity_observer)(const char *text, double fraction);

void mv_activity_init(MvActivity *self);
void mv_activity_clear(MvActivity *self);

/* `format` is translated and takes `subject`; NULL means idle. A `fraction` below 0 is unknown. */
void mv_activity_set(MvActivity *self, const char *format, const char *subject, double fraction);

/* Returns NULL if it is idle. */
char *mv_activity_dup(MvActivity *self, double *fraction);

static inline gboolean mv_activity_is_cancelled(const MvActivity *self)
{
    return g_cancellable_is_cancelled(self->cancellable);
}
