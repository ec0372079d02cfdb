/* Writing a view to a file. The file is replaced only on success. */
#pragma once

#include "viewer/export/formats.h"
#include "viewer/ui/model/view.h"

typedef struct MvOutput MvOutput;

/* With no `format` it is the capture, as far as the view has it. */
MvOutput *mv_output_new(MvView *view, const MvFormat *format, const char *path);
void mv_output_free(MvOutput *self);

/* A GTaskThreadFunc, whose result is a boolean. With a format it needs the capture's thread. */
void mv_output_write(GTask *task, gpointer object, gpointer output, GCancellable *cancellable);

/* A file name for the view, with `extension`. */
char *mv_view_suggest_name(const MvView *view, const char *extension);
