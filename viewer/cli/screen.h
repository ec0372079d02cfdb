/* A terminal that is redrawn whole, and whose keys are read one by one. */
#pragma once

#include <glib.h>

typedef struct MvScreen MvScreen;
typedef void (*MvKeyHandler)(char key, gpointer data);

/* Returns NULL unless standard output is a terminal that can do it. Keys come on the main loop. */
MvScreen *mv_screen_new(MvKeyHandler handler, gpointer data);
/* Leaves the last picture in place. */
void mv_screen_free(MvScreen *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvScreen, mv_screen_free)

guint mv_screen_rows(void);

/* Lines of printable UTF-8. What does not fit is cut off. */
void mv_screen_draw(const char *text);
