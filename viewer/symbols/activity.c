#include "viewer/symbols/activity.h"

void (*mv_activity_observer)(const char *text, double fraction);

void mv_activity_init(MvActivity *self)
{
    *self = (MvActivity){ .cancellable = g_cancellable_new() };
    g_mutex_init(&self->lock);
}

void mv_activity_clear(MvActivity *self)
{
    g_object_unref(self->cancellable);
    g_mutex_clear(&self->lock);
    g_free(self->text);
}

void mv_activity_set(MvActivity *self, const char *format, const char *subject, double fraction)
{
    g_mutex_lock(&self->lock);
    g_free(self->text);
    self->text = format ? g_strdup_printf(format, subject) : NULL;
    self->fraction = fraction;
    if (mv_activity_observer)
        mv_activity_observer(self->text, fraction);
    g_mutex_unlock(&self->lock);
}

char *mv_activity_dup(MvActivity *self, double *fraction)
{
    g_mutex_lock(&self->lock);
    char *text = g_strdup(self->text);
    *fraction = self->fraction;
    g_mutex_unlock(&self->lock);
    return text;
}
